package aegis.host.config;

import aegis.api.Limit;
import aegis.api.Limits;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads limits as people write them, and refuses what could be read in two ways. */
final class Quantities {
  private static final Pattern TERM =
      Pattern.compile(
          "\\G(\\d{1,20}(?:\\.\\d{1,12})?|\\.\\d{1,12})(e[-+]?\\d\\d?)?\\h*([a-z]*)\\h*");
  private static final Set<String> NONE = Set.of("none", "unlimited");
  private static final long MIN_MEMORY = 4L << 20;

  /** The kernel's PID_MAX_LIMIT, less a little for the sandbox's own tasks. */
  private static final long MAX_PROCESSES = 4_000_000;

  private static final Map<String, Long> NANOS = new HashMap<>();
  private static final Map<String, Long> BYTES = new HashMap<>();

  static {
    units(NANOS, 1_000_000L, "ms", "msec", "millis", "millisecond", "milliseconds");
    units(NANOS, 1_000_000_000L, "s", "sec", "secs", "second", "seconds");
    units(NANOS, 60_000_000_000L, "m", "min", "mins", "minute", "minutes");
    units(NANOS, 3_600_000_000_000L, "h", "hr", "hrs", "hour", "hours");
    units(NANOS, 86_400_000_000_000L, "d", "day", "days");
    units(BYTES, 1, "", "b", "byte", "bytes");
    long binary = 1;
    long decimal = 1;
    for (String prefix : List.of("k", "m", "g", "t")) {
      binary *= 1024;
      decimal *= 1000;
      units(BYTES, binary, prefix, prefix + "i", prefix + "ib");
      units(BYTES, decimal, prefix + "b");
    }
  }

  private Quantities() {}

  static OptionalLong disk(String written) {
    String text = written.strip().toLowerCase(Locale.ROOT);
    if (NONE.contains(text)) {
      return OptionalLong.empty();
    }
    long bytes = sum(text, BYTES, 1);
    require(bytes >= 1 << 20, "disk", written, "a size of 1MiB or more, such as 2GiB");
    return OptionalLong.of(bytes);
  }

  static Optional<Duration> idle(String written) {
    String text = written.strip().toLowerCase(Locale.ROOT);
    if (NONE.contains(text)) {
      return Optional.empty();
    }
    long nanos = sum(text, NANOS, 4);
    require(nanos >= 1_000_000_000, "idle", written, "a time of 1s or more, such as 30m");
    return Optional.of(Duration.ofNanos(nanos));
  }

  static Duration approval(String written) {
    long nanos = sum(written.strip().toLowerCase(Locale.ROOT), NANOS, 4);
    if (nanos < 1_000_000_000) {
      throw new ConfigException(
          "\""
              + written
              + "\" cannot be the approval limit. Give a time of 1s or more, such as 5m");
    }
    return Duration.ofNanos(nanos);
  }

  private static void units(Map<String, Long> table, long scale, String... names) {
    for (String name : names) {
      table.put(name, scale);
    }
  }

  /** Returns limits in which only this one is set or lifted. */
  static Limits parse(Limit limit, String written) {
    String text = written.strip().toLowerCase(Locale.ROOT);
    Limits unset = Limits.unset();
    if (NONE.contains(text)) {
      return unset.without(limit);
    }
    if (limit == Limit.TIME) {
      long nanos = sum(text, NANOS, 4);
      require(nanos >= 1_000_000, limit, written, "a time with a unit, such as 500ms, 30s or 2m");
      return unset.withTime(Duration.ofNanos(nanos));
    }
    if (limit == Limit.MEMORY) {
      long bytes = sum(text, BYTES, 1);
      require(bytes >= MIN_MEMORY, limit, written, "a size of 4MiB or more, such as 512MiB");
      return unset.withMemory(bytes);
    }
    if (limit == Limit.OUTPUT) {
      long bytes = sum(text, BYTES, 1);
      require(bytes > 0, limit, written, "a size, such as 64KiB or 16MiB");
      return unset.withOutput(bytes);
    }
    if (limit == Limit.PROCESSES) {
      long count = sum(text, Map.of("", 1L), 1);
      require(count > 0 && count <= MAX_PROCESSES, limit, written, "a whole number, such as 64");
      return unset.withProcesses((int) count);
    }
    long milli = sum(text, Map.of("", 1000L, "m", 1L), 1);
    require(milli >= 10 && milli <= 4_096_000, limit, written, "cores from 0.01 up, such as 0.5");
    return unset.withCpus(milli / 1000.0);
  }

  /** Reads a whole number from 0 up. */
  static long count(String written) {
    String text = written.strip().toLowerCase(Locale.ROOT);
    long count = text.isEmpty() ? -1 : sum(text, Map.of("", 1L), 1);
    if (count < 0) {
      throw new ConfigException(
          "\"" + written + "\" is not a count. Give a whole number, such as 2");
    }
    return count;
  }

  /** Adds up terms such as {@code 1m 30s}. Returns -1 if the text is anything else. */
  private static long sum(String text, Map<String, Long> units, int mostTerms) {
    Matcher term = TERM.matcher(text);
    BigDecimal total = BigDecimal.ZERO;
    int end = 0;
    for (int terms = 0; terms < mostTerms && term.find(); terms++) {
      Long scale = units.get(term.group(3));
      BigDecimal number = new BigDecimal(term.group(1) + Objects.toString(term.group(2), ""));
      if (scale == null || (scale == 1 && !isCount(number))) {
        return -1;
      }
      total = total.add(number.multiply(BigDecimal.valueOf(scale)));
      end = term.end();
    }
    BigInteger whole = total.toBigInteger();
    return end == text.length() && whole.bitLength() < Long.SIZE - 1 ? whole.longValue() : -1;
  }

  /** Accepts 64.0, as programs write it, but not 1.000, which may mean a thousand. */
  private static boolean isCount(BigDecimal number) {
    return number.scale() != 3 && number.stripTrailingZeros().scale() <= 0;
  }

  private static void require(boolean valid, Object limit, String written, String expected) {
    if (!valid) {
      throw new ConfigException(
          "\"%s\" cannot be the %s limit. Give %s, or none".formatted(written, limit, expected));
    }
  }
}
