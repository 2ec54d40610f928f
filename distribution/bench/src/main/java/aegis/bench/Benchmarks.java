package aegis.bench;

import static aegis.bench.RatioTarget.cost;
import static aegis.bench.RatioTarget.speed;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every row, with its peer and its target. */
final class Benchmarks {
  private static final String MICROVM = "microvm-emulated";
  private static final int COLD = 0;
  private static final int WARM = 2;

  /** The milliseconds in which a rung can destroy one sandbox and prepare the next. */
  private static final Map<String, Integer> REST =
      Map.of("process", 25, "container", 100, "gvisor", 300, MICROVM, 1000);

  private final Map<String, Benchmark> rows = new LinkedHashMap<>();

  private Benchmarks() {}

  static Map<String, Benchmark> all(int flatCalls) {
    Benchmarks all = new Benchmarks();
    // First, so that the other rows meet a host whose code has been compiled.
    all.rows.put("flat", stage -> ScalingRows.flat(stage, flatCalls, cost(1.1)));
    for (Job job : List.of(Job.TRUE, Job.PYTHON, Job.STREAM)) {
      all.call(job, "process", COLD, PeerLaunchers::bubblewrap, cost(0.8));
      all.call(job, "container", COLD, PeerLaunchers::runc, cost(1.2));
      all.call(job, "gvisor", COLD, PeerLaunchers::runsc, cost(1.2));
      all.call(job, "process", WARM, PeerLaunchers::unconfined, cost(1.0));
      all.call(job, "container", WARM, PeerLaunchers::unconfined, cost(1.0));
      all.call(job, "gvisor", WARM, PeerLaunchers::runsc, cost(0.15));
      all.sustained(job, speed(1.2));
    }
    all.call(Job.TRUE, MICROVM, COLD, Benchmarks::coldBoot, cost(0.2));
    all.call(Job.TRUE, MICROVM, WARM, Benchmarks::coldBoot, cost(0.05));
    all.rows.put("cold-sel4-true", stage -> Sel4Rows.call(stage, cost(1.5)));
    all.rows.put("gibibyte", stage -> TransferRows.gibibyte(stage, speed(0.7)));
    all.rows.put("download", stage -> TransferRows.download(stage, speed(0.5)));
    all.rows.put("cli", stage -> commandLine(stage, cost(0.8)));
    all.rows.put("serve-command", stage -> GatewayRows.command(stage, cost(0.6)));
    all.rows.put("serve-echo", stage -> GatewayRows.echo(stage, cost(2.0)));
    all.rows.put("serve-sessions", stage -> HttpSessionRows.measure(stage, cost(1.1)));
    all.rows.put("serve-tools", stage -> GatewayRows.tools(stage, cost(1.1)));
    all.rows.put("scale-sessions", stage -> ScalingRows.sessions(stage, cost(1.1)));
    all.rows.put("scale-tools", stage -> ScalingRows.tools(stage, cost(1.1)));

    return all.rows;
  }

  private void call(Job job, String rung, int warm, PeerLaunchers.Peer peer, RatioTarget target) {
    rows.put(
        (warm == COLD ? "cold-" : "warm-") + rung + "-" + job.name,
        stage ->
            stage.race(
                new ConfinedTool(stage, rung, job, warm).calls(rung),
                peer.doing(stage, job),
                forJob(job, target),
                REST.getOrDefault(rung, 0)));
  }

  /** The calls come faster than the pool can refill. */
  private void sustained(Job job, RatioTarget target) {
    int batch = job.equals(Job.TRUE) ? 200 : 40;
    rows.put(
        "sustained-process-" + job.name,
        stage ->
            stage.race(
                new ConfinedTool(stage, "process", job, WARM).calls("process").crowded(batch),
                PeerLaunchers.bubblewrap(stage, job).crowded(batch),
                forJob(job, target),
                100));
  }

  /** A target is for the sandbox's own cost, which any other job's time would hide. */
  private static RatioTarget forJob(Job job, RatioTarget target) {
    return job.equals(Job.TRUE) ? target : target.unbound();
  }

  private static Contender coldBoot(BenchmarkContext stage, Job job) throws IOException {
    return new ConfinedTool(stage, MICROVM, job, COLD)
        .option("snapshot", "off")
        .calls("a cold boot");
  }

  private static List<BenchmarkResult> commandLine(BenchmarkContext stage, RatioTarget target)
      throws IOException, InterruptedException {
    PeerLaunchers.find("rg", "ripgrep");
    PeerLaunchers.find("socat", "socat");
    String peer = PeerLaunchers.nodeModules(stage).resolve(".bin/srt").toString();
    return stage.race(
        PeerLaunchers.launching(
            "aegis run", stage, Job.TRUE, List.of(BenchmarkContext.LAUNCHER, "run", "--", "true")),
        PeerLaunchers.launching(
            "sandbox-runtime",
            stage,
            Job.TRUE,
            List.of(PeerLaunchers.find("node", "nodejs"), peer, "true")),
        target,
        25);
  }
}
