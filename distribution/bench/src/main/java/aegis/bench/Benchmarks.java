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
  private static final Map<String, Integer> PAUSE_MILLIS =
      Map.of("process", 25, "container", 100, "gvisor", 300, MICROVM, 1000);

  private final Map<String, Benchmark> rows = new LinkedHashMap<>();

  private Benchmarks() {}

  static Map<String, Benchmark> all(int flatCalls) {
    Benchmarks all = new Benchmarks();
    // First, so that the JIT has compiled the host's code before the other rows run.
    all.rows.put("flat", context -> ScalingRows.flat(context, flatCalls, cost(1.1)));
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
    all.rows.put("cold-sel4-true", context -> Sel4Rows.call(context, cost(1.5)));
    all.rows.put("gibibyte", context -> TransferRows.gibibyte(context, speed(0.7)));
    all.rows.put("download", context -> TransferRows.download(context, speed(0.5)));
    all.rows.put("cli", context -> commandLine(context, cost(0.8)));
    all.rows.put("serve-command", context -> GatewayRows.command(context, cost(0.6)));
    all.rows.put("serve-echo", context -> GatewayRows.echo(context, cost(2.0)));
    all.rows.put("serve-sessions", context -> HttpSessionRows.measure(context, cost(1.1)));
    all.rows.put("serve-users", context -> UserRows.calls(context, cost(1.1)));
    all.rows.put(
        "serve-idle-user", context -> UserRows.memory(context, "serve-idle-user", cost(1.0)));
    all.rows.put("serve-tools", context -> GatewayRows.tools(context, cost(1.1)));
    all.rows.put("workspace-step", context -> WorkspaceRows.step(context, cost(1.0)));
    all.rows.put("workspace-files", context -> WorkspaceRows.files(context, cost(0.1), cost(2.0)));
    all.rows.put("image-call", context -> ImageRows.call(context, cost(1.2)));
    all.rows.put("image-podman", context -> ImageRows.callBesidePodman(context, cost(0.1)));
    all.rows.put("image-import", context -> ImageRows.load(context, "image-import", cost(1.5)));
    all.rows.put("image-memory", context -> ImageRows.memory(context, "image-memory", cost(1.1)));
    all.rows.put("scale-sessions", context -> ScalingRows.sessions(context, cost(1.1)));
    all.rows.put("scale-tools", context -> ScalingRows.tools(context, cost(1.1)));

    // These need a cluster, so they are rows only where one is named.
    if (System.getenv("KUBECONFIG") != null) {
      all.rows.put("warm-kubernetes-true", context -> KubernetesRows.warm(context, cost(0.5)));
      all.rows.put("cold-kubernetes-true", context -> KubernetesRows.cold(context, cost(1.2)));
      all.rows.put("held-kubernetes", KubernetesRows::held);
    }
    return all.rows;
  }

  private void call(Job job, String rung, int warm, PeerLaunchers.Peer peer, RatioTarget target) {
    rows.put(
        (warm == COLD ? "cold-" : "warm-") + rung + "-" + job.name,
        context ->
            context.compare(
                new BenchmarkTool(context, rung, job, warm).calls(rung),
                peer.create(context, job),
                forJob(job, target),
                PAUSE_MILLIS.getOrDefault(rung, 0)));
  }

  /** The calls come faster than the pool can refill. */
  private void sustained(Job job, RatioTarget target) {
    int batch = job.equals(Job.TRUE) ? 200 : 40;
    rows.put(
        "sustained-process-" + job.name,
        context ->
            context.compare(
                new BenchmarkTool(context, "process", job, WARM).calls("process").concurrent(batch),
                PeerLaunchers.bubblewrap(context, job).concurrent(batch),
                forJob(job, target),
                100));
  }

  /** Only {@code true} has a target, since another job's running time hides the sandbox's cost. */
  private static RatioTarget forJob(Job job, RatioTarget target) {
    return job.equals(Job.TRUE) ? target : target.withoutBound();
  }

  private static Contender coldBoot(BenchmarkContext context, Job job) throws IOException {
    return new BenchmarkTool(context, MICROVM, job, COLD)
        .option("snapshot", "off")
        .calls("a cold boot");
  }

  private static List<BenchmarkResult> commandLine(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    PeerLaunchers.find("rg", "ripgrep");
    PeerLaunchers.find("socat", "socat");
    String peer = PeerLaunchers.nodeModules(context).resolve(".bin/srt").toString();
    return context.compare(
        PeerLaunchers.launching(
            "aegis run",
            context,
            Job.TRUE,
            List.of(BenchmarkContext.LAUNCHER, "run", "--", "true")),
        PeerLaunchers.launching(
            "sandbox-runtime",
            context,
            Job.TRUE,
            List.of(PeerLaunchers.find("node", "nodejs"), peer, "true")),
        target,
        25);
  }
}
