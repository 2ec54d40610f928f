package aegis.bench;

import aegis.host.Aegis;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The results of one run, as a Markdown table and as JSON. */
final class BenchmarkReport {
  private static final int JSON_VERSION = 1;

  private final Map<String, String> machine = new LinkedHashMap<>();
  private final List<BenchmarkResult> results = new ArrayList<>();
  private final Map<String, String> missing = new LinkedHashMap<>();

  BenchmarkReport() throws IOException {
    machine.put("aegis", Aegis.version());
    machine.put(
        "processor",
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch")));
    machine.put("cores", Integer.toString(Runtime.getRuntime().availableProcessors()));
    machine.put("linux", System.getProperty("os.version"));
    machine.put("java", Runtime.version().toString());
    machine.put("user", BenchmarkContext.isRoot() ? "root" : "not root");
    machine.put(
        "load before", Files.readAllLines(Path.of("/proc/loadavg")).get(0).split(" ", 2)[0]);
  }

  /** Returns three significant digits. */
  static String number(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }

  void add(BenchmarkResult result) {
    results.add(result);
  }

  void addUnmeasured(String row, String cause) {
    missing.put(row, cause);
  }

  List<BenchmarkResult> results() {
    return results;
  }

  boolean isComplete() {
    return missing.isEmpty();
  }

  String table() {
    List<List<String>> lines = new ArrayList<>();
    lines.add(
        List.of(
            "Row",
            "Median",
            "p99",
            "Beside",
            "Median",
            "Samples",
            "Ratio",
            "95% interval",
            "Target"));
    lines.add(Collections.nCopies(lines.get(0).size(), "---"));
    results.forEach(result -> lines.add(cells(result)));
    StringBuilder text = new StringBuilder();
    for (List<String> line : lines) {
      for (int i = 0; i < line.size(); i++) {
        int column = i;
        int width = lines.stream().mapToInt(each -> each.get(column).length()).max().orElseThrow();
        text.append("| ").append(line.get(i)).append(" ".repeat(width - line.get(i).length() + 1));
      }
      text.append("|\n");
    }
    text.append('\n');
    missing.forEach((row, cause) -> text.append("Not measured: " + row + ": " + cause + "\n"));
    return text
        + machine.entrySet().stream()
            .map(fact -> fact.getKey() + ": " + fact.getValue())
            .collect(Collectors.joining("; "))
        + "\n";
  }

  private static List<String> cells(BenchmarkResult result) {
    String unit = " " + result.unit();
    return List.of(
        result.name(),
        number(result.ours().median()) + unit,
        number(result.ours().percentile(99)) + unit,
        result.peer().name(),
        number(result.peer().median()) + unit,
        Integer.toString(Math.min(result.ours().samples().size(), result.peer().samples().size())),
        result.formattedRatio(),
        result.interval().map(Interval::format).orElse(""),
        result.target().format() + (result.isMissed() ? ", missed" : ""));
  }

  String json() {
    ObjectNode root = BenchmarkContext.JSON.createObjectNode().put("version", JSON_VERSION);
    machine.forEach(root.putObject("machine")::put);
    ArrayNode rows = root.putArray("rows");
    for (BenchmarkResult result : results) {
      ObjectNode row = rows.addObject().put("name", result.name()).put("unit", result.unit());
      row.put("ratio", result.ratio()).put("ratioOf", result.target().isSpeed() ? "speed" : "cost");
      result
          .interval()
          .ifPresent(range -> row.putArray("interval").add(range.low()).add(range.high()));
      result
          .target()
          .bound()
          .ifPresent(bound -> row.put("target", bound).put("met", !result.isMissed()));
      describe(result.ours(), row.putObject("aegis"));
      describe(result.peer(), row.putObject("peer"));
    }
    missing.forEach(root.putObject("notMeasured")::put);
    return root.toPrettyString() + "\n";
  }

  private static void describe(Samples samples, ObjectNode json) {
    json.put("name", samples.name())
        .put("median", samples.median())
        .put("p99", samples.percentile(99));
    samples.samples().forEach(json.putArray("samples")::add);
  }
}
