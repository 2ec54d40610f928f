package aegis.api;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Bounds on a call. Each kind is either set, lifted (no bound, not even a default), or unset.
 * Immutable. A setter throws {@link IllegalArgumentException} for a value that is not positive.
 */
public final class Limits {
  private static final Limits UNSET = new Limits(Map.of());
  private static final long LIFTED = Long.MAX_VALUE;
  private static final double MILLI = 1000;

  /** Longer times are cut to this, so that deadlines in nanoseconds cannot overflow. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private final Map<Limit, Long> values;

  private Limits(Map<Limit, Long> values) {
    this.values = Map.copyOf(values);
  }

  /** Returns limits with nothing set. */
  public static Limits unset() {
    return UNSET;
  }

  /** Returns a copy with {@link Limit#TIME} set. */
  public Limits withTime(Duration time) {
    return with(Limit.TIME, (time.compareTo(LONGEST) > 0 ? LONGEST : time).toNanos());
  }

  /** Returns a copy with {@link Limit#MEMORY} set. */
  public Limits withMemory(long bytes) {
    return with(Limit.MEMORY, bytes);
  }

  /** Returns a copy with {@link Limit#PROCESSES} set. */
  public Limits withProcesses(int count) {
    return with(Limit.PROCESSES, count);
  }

  /** Returns a copy with {@link Limit#CPUS} set, to the nearest thousandth of a core. */
  public Limits withCpus(double cores) {
    return with(Limit.CPUS, Math.round(cores * MILLI));
  }

  /** Returns a copy with {@link Limit#OUTPUT} set. */
  public Limits withOutput(long bytes) {
    return with(Limit.OUTPUT, bytes);
  }

  /** Returns a copy in which this kind is lifted. */
  public Limits without(Limit limit) {
    return with(limit, LIFTED);
  }

  /** Tells whether this kind is set: neither unset nor lifted. */
  public boolean bounds(Limit limit) {
    return values.getOrDefault(limit, LIFTED) != LIFTED;
  }

  /** Returns the time limit, if set. */
  public Optional<Duration> time() {
    return value(Limit.TIME).map(Duration::ofNanos);
  }

  /** Returns the memory limit in bytes, if set. */
  public Optional<Long> memory() {
    return value(Limit.MEMORY);
  }

  /** Returns the process limit, if set. */
  public Optional<Integer> processes() {
    return value(Limit.PROCESSES).map(Long::intValue);
  }

  /** Returns the processor limit in cores, if set. */
  public Optional<Double> cpus() {
    return value(Limit.CPUS).map(milli -> milli / MILLI);
  }

  /** Returns the output limit in bytes, if set. */
  public Optional<Long> output() {
    return value(Limit.OUTPUT);
  }

  /** Returns these limits, with the fallback's for each kind that is unset here. */
  public Limits or(Limits fallback) {
    Map<Limit, Long> merged = new HashMap<>(fallback.values);
    merged.putAll(values);
    return new Limits(merged);
  }

  /** Returns, for each kind, the tighter of the two bounds. */
  public Limits tightest(Limits other) {
    Map<Limit, Long> merged = new HashMap<>(values);
    other.values.forEach((limit, value) -> merged.merge(limit, value, Math::min));
    return new Limits(merged);
  }

  /** Returns one bound as a config would give it, such as {@code 256MiB} or {@code none}. */
  public String describe(Limit limit) {
    long value = values.getOrDefault(limit, LIFTED);
    if (value == LIFTED) {
      return "none";
    }
    if (limit == Limit.TIME) {
      return BigDecimal.valueOf(value, 9).stripTrailingZeros().toPlainString() + "s";
    }
    if (limit == Limit.CPUS) {
      return BigDecimal.valueOf(value, 3).stripTrailingZeros().toPlainString();
    }
    if (limit == Limit.PROCESSES) {
      return Long.toString(value);
    }
    int unit = Math.min(Long.numberOfTrailingZeros(value) / 10, 3);
    return (value >> (10 * unit)) + List.of("B", "KiB", "MiB", "GiB").get(unit);
  }

  private Optional<Long> value(Limit limit) {
    return bounds(limit) ? Optional.ofNullable(values.get(limit)) : Optional.empty();
  }

  private Limits with(Limit limit, long value) {
    if (value <= 0) {
      throw new IllegalArgumentException("the " + limit + " limit must be more than zero");
    }
    Map<Limit, Long> changed = new HashMap<>(values);
    changed.put(limit, value);
    return new Limits(changed);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Limits that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return Limit.all().stream()
        .filter(values::containsKey)
        .map(limit -> limit + " " + describe(limit))
        .collect(Collectors.joining(", "));
  }
}
