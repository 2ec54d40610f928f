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
  private static final int DEFAULT_SAMPLES = 30;

  @Parameters(
      paramLabel = "ROW",
      description = "Measure the rows whose names hold this text (default: those of the group).")
  private List<String> wanted = new ArrayList<>();

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "The least time for which a row is measured (default: 3).")
  private double seconds = 3;

  @Option(
      names = "--samples",
      paramLabel = "N",
      description = "The least number of samples of each side (default: 30).")
  private int samples = DEFAULT_SAMPLES;

  @Option(
      names = "--group",
      paramLabel = "NAME",
      description = "The rows to measure if none is named: main (default), vm, memory or floors.")
  private Group group = Group.MAIN;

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
      description = "Also put the group's table and chart into docs/performance.md.")
  private boolean docs;

  @Option(names = "--list", description = "List the chosen rows.")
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
    if (!(seconds > 0) || samples < 1 || calls < 10) {
      return usageError(
          "--seconds must be more than 0, --samples 1 or more, and --calls 10 or more");
    }
    if (docs && !wanted.isEmpty()) {
      return usageError("--docs replaces a group's whole table, so name no row");
    }
    Map<String, Benchmark> rows = Benchmarks.all(calls);
    for (String text : wanted) {
      if (rows.keySet().stream().noneMatch(name -> name.contains(text))) {
        return usageError("no row's name holds \"" + text + "\". See --list");
      }
    }
    rows.keySet()
        .removeIf(
            name ->
                wanted.isEmpty()
                    ? Group.of(name) != group
                    : wanted.stream().noneMatch(name::contains));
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
      Files.writeString(page, PerformancePage.with(Files.readString(page), group, report.table()));
      if (group.chart().isPresent()) {
        Files.writeString(page.resolveSibling(group.chart().get()), Chart.of(report.results()));
      }
    }
    return report.isComplete() ? 0 : 1;
  }

  private BenchmarkReport measure(Map<String, Benchmark> rows)
      throws IOException, InterruptedException {
    BenchmarkReport report = new BenchmarkReport();
    Effort effort = new Effort(Duration.ofMillis((long) (seconds * 1000)), samples);
    Path scratch = BenchmarkContext.scratch();
    try (Aegis host = BenchmarkContext.hostIn(scratch)) {
      for (Map.Entry<String, Benchmark> row : rows.entrySet()) {
        try (BenchmarkContext context = new BenchmarkContext(row.getKey(), scratch, host, effort)) {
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
