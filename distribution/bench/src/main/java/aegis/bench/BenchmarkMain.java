package aegis.bench;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Chooses rows, measures them, and reports. */
@Command(
    name = "distribution/bench/run",
    description = "Measure Aegis beside its peers, and write a table, JSON and a chart.",
    footer = "%nExit status: 0 if every chosen row was measured, whatever its ratio; otherwise 1.")
public final class BenchmarkMain implements Callable<Integer> {
  @Parameters(
      paramLabel = "ROW",
      description = "Measure the rows whose names hold this text (default: all).")
  private List<String> wanted = new ArrayList<>();

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "How long to measure each row that has a target (default: 5).")
  private double seconds = 5;

  @Option(
      names = "--calls",
      paramLabel = "N",
      description = "The calls of the row \"flat\" (default: 50000).")
  private int calls = 50_000;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where the files go (default: the benchmark's target/).")
  private Path out = BenchmarkContext.MODULE.resolve("target");

  @Option(
      names = "--docs",
      description = "Also put the table and the chart into docs/performance.md.")
  private boolean docs;

  @Option(names = "--list", description = "List the rows.")
  private boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private BenchmarkMain() {}

  /** Runs the benchmark, and exits with its status. */
  public static void main(String[] arguments) {
    System.exit(new CommandLine(new BenchmarkMain()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (!(seconds > 0) || calls < 10) {
      return usageError("--seconds must be more than 0, and --calls 10 or more");
    }
    if (docs && !wanted.isEmpty()) {
      return usageError("--docs replaces the whole table, so name no row");
    }
    Map<String, Benchmark> rows = Benchmarks.all(calls);
    for (String text : wanted) {
      if (rows.keySet().stream().noneMatch(name -> name.contains(text))) {
        return usageError("no row's name holds \"" + text + "\". See --list");
      }
    }
    rows.keySet().removeIf(name -> !wanted.isEmpty() && wanted.stream().noneMatch(name::contains));
    if (list) {
      rows.keySet().forEach(System.out::println);
      return 0;
    }
    Files.createDirectories(out);
    BenchmarkReport report = measure(rows);
    System.out.print(report.table());
    Files.writeString(out.resolve("results.json"), report.json());
    Files.writeString(out.resolve("results.svg"), Chart.of(report.results()));
    System.err.println("bench: wrote results.json and results.svg in " + out);
    if (docs) {
      Path page = BenchmarkContext.MODULE.resolve("../../docs/performance.md");
      Files.writeString(page, PerformancePage.with(Files.readString(page), report.table()));
      Files.writeString(page.resolveSibling("performance.svg"), Chart.of(report.results()));
    }
    return report.isComplete() ? 0 : 1;
  }

  private BenchmarkReport measure(Map<String, Benchmark> rows)
      throws IOException, InterruptedException {
    BenchmarkReport report = new BenchmarkReport();
    Path scratch = BenchmarkContext.scratch();
    try (Aegis host = BenchmarkContext.hostIn(scratch)) {
      for (Map.Entry<String, Benchmark> row : rows.entrySet()) {

        try (BenchmarkContext context =
            new BenchmarkContext(
                row.getKey(), scratch, host, Duration.ofMillis((long) (seconds * 1000)))) {
          for (BenchmarkResult result : row.getValue().measure(context)) {
            report.add(result);
            System.err.println("bench: " + result);
          }
        } catch (IOException | ConfigException e) {
          report.addUnmeasured(row.getKey(), String.valueOf(e.getMessage()));
          System.err.println("bench: " + row.getKey() + " was not measured: " + e.getMessage());
        }
      }
    }
    return report;
  }

  private static int usageError(String text) {
    System.err.println("bench: " + text);
    return 2;
  }
}
