package aegis.bench;

import static aegis.bench.RatioTarget.cost;
import static aegis.bench.RatioTarget.speed;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every row, with its peer and its target. */
final class Benchmarks {
  static final String MICROVM = "microvm-emulated";
  static final String IMAGE_MEMORY = "image-memory";
  private static final int COLD = 0;
  private static final int WARM = 2;
  private static final int BATCH = 100;

  /** The milliseconds in which a rung can destroy one sandbox and prepare the next. */
  private static final Map<String, Integer> PAUSE_MILLIS =
      Map.of("process", 25, "container", 100, "gvisor", 300);

  private final Map<String, Benchmark> rows = new LinkedHashMap<>();

  private Benchmarks() {}

  static Map<String, Benchmark> all(int flatCalls) {
    Benchmarks all = new Benchmarks();
    // First, so that the JIT has compiled the host's code before the other rows run.
    all.rows.put("flat", context -> ScalingRows.flat(context, flatCalls, cost(1.1)));
    all.call(Job.TRUE, "process", COLD, PeerLaunchers::bubblewrap, cost(0.6));
    all.call(Job.TRUE, "container", COLD, PeerLaunchers::runc, cost(1.2));
    all.call(Job.TRUE, "gvisor", COLD, PeerLaunchers::runsc, cost(1.1));
    all.call(Job.TRUE, "process", WARM, PeerLaunchers::unconfined, cost(0.6));
    all.call(Job.TRUE, "container", WARM, PeerLaunchers::unconfined, cost(1.0));
    all.call(Job.TRUE, "gvisor", WARM, PeerLaunchers::runsc, cost(0.15));
    all.rows.put("sustained-process-true", context -> sustained(context, speed(1.3)));
    all.call(Job.STREAM, "process", COLD, PeerLaunchers::bubblewrap, cost(1).withoutBound());
    all.call(Job.STREAM, "gvisor", COLD, PeerLaunchers::runsc, cost(1.3));
    all.rows.put("microvm-emulated-true", context -> microvm(context, cost(0.2), cost(0.05)));
    all.rows.put("cold-sel4-true", context -> Sel4Rows.call(context, cost(1.5)));
    all.rows.put("gibibyte", context -> TransferRows.gibibyte(context, speed(0.9)));
    all.rows.put("download", context -> TransferRows.download(context, speed(0.5)));
    all.rows.put("run-daemon", context -> CommandRows.withDaemon(context, cost(1.5)));
    all.rows.put("run-alone", context -> CommandRows.alone(context, cost(6), cost(0.7)));
    for (Workload work : Workload.values()) {
      all.rows.put(
          "work-process-" + work,
          context -> WorkloadRows.onProcess(context, work, cost(1.05), cost(1.25)));
    }
    for (Workload work : Workload.values()) {
      all.rows.put(
          "work-gvisor-" + work, context -> WorkloadRows.onGvisor(context, work, cost(1.1)));
      all.rows.put(
          "work-" + MICROVM + "-" + work, context -> WorkloadRows.inVm(context, work, cost(2)));
    }
    all.rows.put("serve-cold", context -> GatewayRows.command(context, COLD, cost(0.8)));
    all.rows.put("serve-command", context -> GatewayRows.command(context, WARM, cost(0.6)));
    all.rows.put("serve-echo", context -> GatewayRows.echo(context, cost(1.6)));
    all.rows.put("serve-sessions", context -> HttpSessionRows.measure(context, cost(1.1)));
    all.rows.put("serve-users", context -> UserRows.calls(context, cost(1.1)));
    all.rows.put(
        "serve-idle-user", context -> UserRows.memory(context, "serve-idle-user", cost(1.0)));
    all.rows.put("serve-tools", context -> GatewayRows.tools(context, cost(1.1)));
    all.rows.put("workspace-step", context -> WorkspaceRows.step(context, cost(1.0)));
    all.rows.put("workspace-files", context -> WorkspaceRows.files(context, cost(0.1), cost(2.0)));
    all.rows.put("image-call", context -> ImageRows.call(context, cost(1.2), cost(0.1)));
    all.rows.put("image-import", context -> ImageRows.load(context, cost(1.5)));
    all.rows.put(IMAGE_MEMORY, context -> ImageRows.memory(context, IMAGE_MEMORY, cost(1.1)));
    all.rows.put("scale-sessions", context -> ScalingRows.sessions(context, cost(1.1)));
    all.rows.put("scale-tools", context -> ScalingRows.tools(context, cost(1.1)));
    all.addFloors();

    // These need a cluster, so they are rows only where one is named.
    if (System.getenv("KUBECONFIG") != null) {
      all.rows.put("warm-kubernetes-true", context -> KubernetesRows.warm(context, cost(0.5)));
      all.rows.put("cold-kubernetes-true", context -> KubernetesRows.cold(context, cost(1.2)));
      all.rows.put("held-kubernetes", KubernetesRows::held);
    }
    return all.rows;
  }

  private void addFloors() {
    rows.put(FloorRows.PREFIX + "warm-process", FloorRows::warmProcess);
    rows.put(FloorRows.PREFIX + "warm-gvisor", FloorRows::warmGvisor);
    rows.put(FloorRows.PREFIX + "echo", FloorRows::echo);
    for (Workload work : List.of(Workload.GIT, Workload.UNPACK)) {
      rows.put(FloorRows.PREFIX + "staged-" + work, context -> FloorRows.overlay(context, work));
    }
    for (Workload work : List.of(Workload.GIT, Workload.IMPORTS, Workload.UNPACK)) {
      rows.put(
          FloorRows.PREFIX + "gvisor-" + work, context -> FloorRows.sharedGrant(context, work));
    }
  }

  private void call(Job job, String rung, int warm, PeerLaunchers.Peer peer, RatioTarget target) {
    rows.put(
        (warm == COLD ? "cold-" : "warm-") + rung + "-" + job.name,
        context ->
            context.compare(
                new BenchmarkTool(context, rung, job, warm).calls(rung),
                peer.create(context, job),
                target,
                PAUSE_MILLIS.getOrDefault(rung, 0)));
  }

  /** The calls come faster than the pool can refill. */
  private static List<BenchmarkResult> sustained(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    return context.compare(
        new BenchmarkTool(context, "process", Job.TRUE, WARM).calls("process").concurrent(BATCH),
        PeerLaunchers.bubblewrap(context, Job.TRUE).concurrent(BATCH),
        target,
        100);
  }

  /** A cold and a warm call share the samples of the boot, which takes seconds. */
  private static List<BenchmarkResult> microvm(
      BenchmarkContext context, RatioTarget cold, RatioTarget warm)
      throws IOException, InterruptedException {
    List<Samples> all =
        context.measure(
            List.of(
                new BenchmarkTool(context, MICROVM, Job.TRUE, COLD).calls("cold"),
                new BenchmarkTool(context, MICROVM, Job.TRUE, WARM).calls("warm"),
                new BenchmarkTool(context, MICROVM, Job.TRUE, COLD)
                    .option("snapshot", "off")
                    .calls("a cold boot")),
            1000);
    return List.of(
        new BenchmarkResult("cold-" + MICROVM + "-true", "ms", all.get(0), all.get(2), cold),
        new BenchmarkResult("warm-" + MICROVM + "-true", "ms", all.get(1), all.get(2), warm));
  }
}
