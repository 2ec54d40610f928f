package aegis.rung.kubernetes.pod;

import aegis.init.PodInit;
import aegis.rung.kubernetes.image.InitImage;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rung's options, checked. */
record PodOptions(
    String initImage,
    Optional<String> runtimeClass,
    Map<String, String> nodeSelector,
    List<Map<String, String>> tolerations,
    List<String> pullSecrets,
    Duration startTimeout,
    long maxTransfer) {
  private static final Pattern LABEL = Pattern.compile("([\\w./-]+) *= *([\\w.-]*)");
  private static final Pattern TAINT =
      Pattern.compile("([\\w./-]+)(?:=([\\w.-]*))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?");
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9.-]*");
  private static final Pattern QUANTITY = Pattern.compile("([1-9]\\d{0,5}) *([A-Za-z]+)");
  private static final Map<String, Long> SECONDS = Map.of("s", 1L, "m", 60L);
  private static final Map<String, Long> BYTES =
      Map.of("KiB", 1L << 10, "MiB", 1L << 20, "GiB", 1L << 30);

  static PodOptions of(RungContext context) throws RungException {
    Map<String, String> labels = new TreeMap<>();
    for (Matcher label : items(context, "node-selector", LABEL, "pool=tools,zone=a")) {
      labels.put(label.group(1), label.group(2));
    }
    Optional<String> image =
        text(context, "init-image")
            .or(
                () ->
                    Optional.ofNullable(System.getenv("AEGIS_INIT_IMAGE"))
                        .filter(name -> !name.isBlank()));
    return new PodOptions(
        image.isPresent() ? image.get() : InitImage.ofThisBuild().name(),
        text(context, "runtime-class"),
        labels,
        items(context, "tolerations", TAINT, "dedicated=tools:NoSchedule,spot").stream()
            .map(PodOptions::toleration)
            .toList(),
        items(context, "pull-secrets", NAME, "registry-a,registry-b").stream()
            .map(Matcher::group)
            .toList(),
        context.patience(Duration.ofSeconds(quantity(context, "start-timeout", SECONDS, "120s"))),
        quantity(context, "max-transfer", BYTES, "256MiB"));
  }

  static Optional<String> text(RungContext context, String key) {
    return context.option(key).map(String::strip).filter(value -> !value.isEmpty());
  }

  private static List<Matcher> items(RungContext context, String key, Pattern form, String example)
      throws RungException {
    List<Matcher> items = new ArrayList<>();
    for (String item : text(context, key).orElse("").split(",", -1)) {
      Matcher parts = form.matcher(item.strip());
      if (parts.matches()) {
        items.add(parts);
      } else if (!item.isBlank()) {
        throw malformed(key, item, example);
      }
    }
    return items;
  }

  private static Map<String, String> toleration(Matcher taint) {
    Map<String, String> fields = new TreeMap<>(Map.of("key", taint.group(1), "operator", "Exists"));
    if (taint.group(2) != null) {
      fields.putAll(Map.of("operator", "Equal", "value", taint.group(2)));
    }
    if (taint.group(3) != null) {
      fields.put("effect", taint.group(3));
    }
    return fields;
  }

  private static long quantity(
      RungContext context, String key, Map<String, Long> units, String usual) throws RungException {
    String value = text(context, key).orElse(usual);
    Matcher parts = QUANTITY.matcher(value);
    Long unit = parts.matches() ? units.get(parts.group(2)) : null;
    if (unit == null) {
      throw malformed(
          key, value, usual + ", with one of the units " + new TreeSet<>(units.keySet()));
    }
    return Long.parseLong(parts.group(1)) * unit;
  }

  private static RungException malformed(String key, String value, String example) {
    return new RungException(
        "the option \"%s\" cannot be \"%s\"".formatted(key, PodInit.printable(value)),
        "Write it as in " + example);
  }
}
