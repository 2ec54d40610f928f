package aegis.bench;

import static aegis.bench.Target.cost;
import static aegis.bench.Target.speed;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every row, with its peer and its target. */
final class Rows {
  private static final String MICROVM = "microvm-emulated";
  private static final int COLD = 0;
  private static final int WARM = 2;

  /** The milliseconds in which a rung can destroy one sandbox and prepare the next. */
  private static final Map<String, Integer> REST =
      Map.of("process", 25, "container", 100, "gvisor", 300, MICROVM, 1000);

  private final Map<String, Row> rows = new LinkedHashMap<>();

  private Rows() {}

  static Map<String, Row> all(int flatCalls) {
    Rows all = new Rows();
    // First, so that the other rows meet a host whose code has been compiled.
    all.rows.put("flat", stage -> Growth.flat(stage, flatCalls, cost(1.1)));
    for (Job job : List.of(Job.TRUE, Job.PYTHON, Job.STREAM)) {
      all.call(job, "process", COLD, Peers::bubblewrap, cost(0.8));
      all.call(job, "container", COLD, Peers::runc, cost(1.2));
      all.call(job, "gvisor", COLD, Peers::runsc, cost(1.2));
      all.call(job, "process", WARM, Peers::unconfined, cost(1.0));
      all.call(job, "container", WARM, Peers::unconfined, cost(1.0));
      all.call(job, "gvisor", WARM, Peers::runsc, cost(0.15));
      all.sustained(job, speed(1.2));
    }
    all.call(Job.TRUE, MICROVM, COLD, Rows::coldBoot, cost(0.2));
    all.call(Job.TRUE, MICROVM, WARM, Rows::coldBoot, cost(0.05));
    all.rows.put("cold-sel4-true", stage -> Sel4.call(stage, cost(1.5)));
    all.rows.put("gibibyte", stage -> Transfers.gibibyte(stage, speed(0.7)));
    all.rows.put("download", stage -> Transfers.download(stage, speed(0.5)));
    all.rows.put("cli", stage -> commandLine(stage, cost(0.8)));
    all.rows.put("serve-command", stage -> Gateway.command(stage, cost(0.6)));
    all.rows.put("serve-echo", stage -> Gateway.echo(stage, cost(2.0)));
    all.rows.put("serve-sessions", stage -> HttpSessions.measure(stage, cost(1.1)));
    all.rows.put("serve-tools", stage -> Gateway.tools(stage, cost(1.1)));
    all.rows.put("scale-sessions", stage -> Growth.sessions(stage, cost(1.1)));
    all.rows.put("scale-tools", stage -> Growth.tools(stage, cost(1.1)));

    return all.rows;
  }

  private void call(Job job, String rung, int warm, Peers.Peer peer, Target target) {
    rows.put(
        (warm == COLD ? "cold-" : "warm-") + rung + "-" + job.name,
        stage ->
            stage.race(
                new Confined(stage, rung, job, warm).calls(rung),
                peer.doing(stage, job),
                forJob(job, target),
                REST.getOrDefault(rung, 0)));
  }

  /** The calls come faster than the pool can refill. */
  private void sustained(Job job, Target target) {
    int batch = job.equals(Job.TRUE) ? 200 : 40;
    rows.put(
        "sustained-process-" + job.name,
        stage ->
            stage.race(
                new Confined(stage, "process", job, WARM).calls("process").crowded(batch),
                Peers.bubblewrap(stage, job).crowded(batch),
                forJob(job, target),
                100));
  }

  /** A target is for the sandbox's own cost, which any other job's time would hide. */
  private static Target forJob(Job job, Target target) {
    return job.equals(Job.TRUE) ? target : target.unbound();
  }

  private static Contender coldBoot(Stage stage, Job job) throws IOException {
    return new Confined(stage, MICROVM, job, COLD).option("snapshot", "off").calls("a cold boot");
  }

  private static List<Figure> commandLine(Stage stage, Target target)
      throws IOException, InterruptedException {
    Peers.find("rg", "ripgrep");
    Peers.find("socat", "socat");
    String peer = Peers.nodeModules(stage).resolve(".bin/srt").toString();
    return stage.race(
        Peers.launching("aegis run", stage, Job.TRUE, List.of(Stage.LAUNCHER, "run", "--", "true")),
        Peers.launching(
            "sandbox-runtime",
            stage,
            Job.TRUE,
            List.of(Peers.find("node", "nodejs"), peer, "true")),
        target,
        25);
  }
}
