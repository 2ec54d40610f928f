package aegis.bench;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows that compare Aegis under a large load with Aegis under a small one. */
final class ScalingRows {
  private static final int MANY_TOOLS = 1000;
  private static final List<String> GAUGES = List.of("heap", "resident", "threads", "descriptors");

  private ScalingRows() {}

  /** The time for each session, to open them all, pass a byte through each, and close them. */
  static List<BenchmarkResult> sessions(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Capability cat = new BenchmarkTool(context, "process", Job.STREAM, 0).capability();
    return context.compare(holding(cat, 100), holding(cat, 10), target, 100);
  }

  private static Contender holding(Capability cat, int count) {
    return new Contender(
        count + " sessions",
        count,
        () -> {
          List<Session> open = new ArrayList<>();
          try {
            while (open.size() < count) {
              open.add(cat.open(Request.empty()));
            }
            for (Session session : open) {
              session.stdin().write('x');
              session.stdin().flush();
              if (session.stdout().read() != 'x') {
                throw new IOException("a session ended early: " + session.await().message());
              }
            }
          } finally {
            open.forEach(Session::close);
          }
        });
  }

  /** The time for each tool, to read a config, grant all its tools, and revoke them. */
  static List<BenchmarkResult> tools(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    context.takeMoreSamples();
    return context.compare(
        granting(context, MANY_TOOLS), granting(context, MANY_TOOLS / 10), target, 25);
  }

  /**
   * Both sides handle as many tools in one sample. Otherwise the median of the shorter samples
   * would leave out the pauses for garbage collection, which each long one has.
   */
  private static Contender granting(BenchmarkContext context, int count) throws IOException {
    Path config = new BenchmarkTool(context, "process", Job.TRUE, 0).write(count);
    return new Contender(
        count + " tools",
        MANY_TOOLS,
        () -> {
          for (int done = 0; done < MANY_TOOLS; done += count) {
            Config.read(config).tools().stream()
                .map(context::grant)
                .toList()
                .forEach(Grant::revoke);
          }
        });
  }

  /** Compares the host's resource use in the last tenth of the calls with that in the second. */
  static List<BenchmarkResult> flat(BenchmarkContext context, int calls, RatioTarget target)
      throws IOException, InterruptedException {
    Contender call = new BenchmarkTool(context, "process", Job.TRUE, 2).calls("process");
    int tenth = calls / 10;
    int early = 2 * tenth;
    call.concurrent(tenth).work().run();
    List<List<Double>> before = readings(call, tenth, context.samples());
    call.concurrent(calls - early - tenth).work().run();
    List<List<Double>> after = readings(call, tenth, context.samples());
    return IntStream.range(0, GAUGES.size())
        .mapToObj(
            i ->
                new BenchmarkResult(
                    "flat-" + GAUGES.get(i),
                    i < 2 ? "MiB" : "open",
                    new Samples(calls + " calls", after.stream().map(each -> each.get(i)).toList()),
                    new Samples(
                        early + " calls", before.stream().map(each -> each.get(i)).toList()),
                    target))
        .toList();
  }

  /** Makes this many calls, and stops at even intervals to read each of {@link #GAUGES}. */
  private static List<List<Double>> readings(Contender call, int calls, int count)
      throws IOException, InterruptedException {
    List<List<Double>> readings = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      call.concurrent((calls + i) / count).work().run();
      Thread.sleep(100);
      System.gc();
      Runtime runtime = Runtime.getRuntime();
      double heap = (double) (runtime.totalMemory() - runtime.freeMemory()) / (1 << 20);
      try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
        readings.add(
            List.of(heap, status("VmRSS") / 1024, status("Threads"), (double) descriptors.count()));
      }
    }
    return readings;
  }

  private static double status(String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field + ":"))
        .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")))
        .sum();
  }
}
