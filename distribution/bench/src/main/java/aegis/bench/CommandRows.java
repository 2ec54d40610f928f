package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rows that time {@code aegis run -- true} as a whole process. */
final class CommandRows {
  private static final int PAUSE_MILLIS = 25;
  private static final Pattern SERVED = Pattern.compile("Calls served: (\\d+)");

  private CommandRows() {}

  /** Fails unless the daemon has served every call. */
  static List<BenchmarkResult> withDaemon(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    context.setVariable("AEGIS_STATE", context.folder().resolve("state").toString());
    context.execute(List.of(BenchmarkContext.LAUNCHER, "daemon", "start"));
    context.onClose(() -> stopDaemon(context));
    context.setVariable("AEGIS_DAEMON", "require");
    List<BenchmarkResult> results =
        context.compare(
            run(context), PeerLaunchers.bubblewrap(context, Job.TRUE), target, PAUSE_MILLIS);
    if (callsServed(context) < results.get(0).ours().samples().size()) {
      throw new IOException("the daemon did not serve the calls");
    }
    return results;
  }

  private static int callsServed(BenchmarkContext context) throws IOException {
    Process status =
        context.program(List.of(BenchmarkContext.LAUNCHER, "daemon", "status")).start();
    try (InputStream out = status.getInputStream()) {
      Matcher count = SERVED.matcher(new String(out.readAllBytes(), UTF_8));
      return count.find() ? Integer.parseInt(count.group(1)) : 0;
    }
  }

  private static void stopDaemon(BenchmarkContext context) {
    context.setVariable("AEGIS_DAEMON", "off");
    try {
      context.execute(List.of(BenchmarkContext.LAUNCHER, "daemon", "stop"));
    } catch (IOException | InterruptedException e) {
      System.err.println("bench: the daemon is left until it is idle: " + e.getMessage());
    }
  }

  static List<BenchmarkResult> alone(
      BenchmarkContext context, RatioTarget toJava, RatioTarget toSandboxRuntime)
      throws IOException, InterruptedException {
    context.setVariable("AEGIS_DAEMON", "off");
    context.setVariable("JAVA_HOME", System.getProperty("java.home"));
    List<Samples> all =
        context.measure(
            List.of(run(context), emptyJava(context), sandboxRuntime(context)), PAUSE_MILLIS);
    return List.of(
        new BenchmarkResult("run-alone-java", "ms", all.get(0), all.get(1), toJava),
        new BenchmarkResult("run-alone-srt", "ms", all.get(0), all.get(2), toSandboxRuntime));
  }

  private static Contender run(BenchmarkContext context) {
    return PeerLaunchers.launching(
        "aegis run", context, Job.TRUE, List.of(BenchmarkContext.LAUNCHER, "run", "--", "true"));
  }

  private static Contender emptyJava(BenchmarkContext context) {
    return PeerLaunchers.launching(
        "an empty Java program",
        context,
        Job.TRUE,
        List.of(
            System.getProperty("java.home") + "/bin/java",
            "-cp",
            BenchmarkContext.MODULE.resolve("target/classes").toString(),
            EmptyProgram.class.getName()));
  }

  private static Contender sandboxRuntime(BenchmarkContext context)
      throws IOException, InterruptedException {
    PeerLaunchers.find("rg", "ripgrep");
    PeerLaunchers.find("socat", "socat");
    String program = PeerLaunchers.nodeModules(context).resolve(".bin/srt").toString();
    return PeerLaunchers.launching(
        "sandbox-runtime",
        context,
        Job.TRUE,
        List.of(PeerLaunchers.find("node", "nodejs"), program, "true"));
  }
}
