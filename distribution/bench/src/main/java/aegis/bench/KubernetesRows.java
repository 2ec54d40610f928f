package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.api.Session;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The kubernetes rung beside kubectl, on the cluster of {@code KUBECONFIG}. The cluster needs the
 * init's image and a BusyBox image, and kubectl must be allowed to read the API server's metrics.
 */
final class KubernetesRows {
  private static final String RUNG = "kubernetes";
  private static final String IMAGE =
      System.getenv().getOrDefault("BENCH_IMAGE", "localhost/busybox:1");
  private static final Job TRUE = Job.printing("true", "", "true");
  private static final int HELD = 50;

  /** Long enough for a pod to be deleted and the next to start. */
  private static final int PAUSE_MILLIS = 2500;

  /** The requests of a host. The scheduler and the kubelets use other verbs and subresources. */
  private static final Pattern HOST_REQUESTS =
      Pattern.compile(
          "(?m)^apiserver_request_total\\{.*resource=\"pods\",scope=\"\\w+\",subresource=\"(?:exec)?\",verb=\"(?:POST|WATCH|CONNECT|DELETE)\".*}"
              + " (\\d+)$");

  private static final Pattern ALL_POD_REQUESTS =
      Pattern.compile("(?m)^apiserver_request_total\\{.*resource=\"pods\".*} (\\d+)$");

  private KubernetesRows() {}

  static List<BenchmarkResult> warm(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Contender ours = tool(context, TRUE, 2).calls(RUNG);
    String pod = newPodName(context);
    ask(context, "run", pod, "--image", IMAGE, "--restart=Never", "--", "sleep", "3600");
    ask(context, "wait", "--for=condition=Ready", "--timeout=2m", "pod/" + pod);
    return context.compare(
        ours,
        PeerLaunchers.launching("kubectl exec", context, TRUE, kubectl("exec", pod, "--", "true")),
        target,
        PAUSE_MILLIS);
  }

  static List<BenchmarkResult> cold(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    return context.compare(
        tool(context, TRUE, 0).calls(RUNG),
        new Contender(
            "kubectl run",
            () ->
                ask(
                    context,
                    "run",
                    newPodName(context),
                    "--image",
                    IMAGE,
                    "--restart=Never",
                    "--attach",
                    "--quiet",
                    "--",
                    "true")),
        target,
        PAUSE_MILLIS);
  }

  /** Holds sessions open at once, and gives what each costs the host beside one on "process". */
  static List<BenchmarkResult> held(BenchmarkContext context)
      throws IOException, InterruptedException {
    Job cat = Job.printing("cat", "", "cat");
    Capability pods = tool(context, cat, 0).capability();
    Capability processes = new BenchmarkTool(context, "process", cat, 0).capability();
    String before = ask(context, "get", "--raw", "/metrics");
    Usage start = Usage.now();
    List<Session> inPods = hold(pods);
    Usage withPods = Usage.now();
    long nodes =
        ask(
                context,
                "get",
                "pods",
                "-l",
                "app.kubernetes.io/name=aegis-sandbox",
                "--no-headers",
                "-o",
                "custom-columns=:.spec.nodeName")
            .lines()
            .distinct()
            .count();
    List<Session> inProcesses = hold(processes);
    Usage withBoth = Usage.now();
    Stream.concat(inPods.stream(), inProcesses.stream()).forEach(Session::kill);
    ask(
        context,
        "wait",
        "--for=delete",
        "--timeout=2m",
        "pods",
        "-l",
        "app.kubernetes.io/name=aegis-sandbox");
    Thread.sleep(PAUSE_MILLIS);
    String after = ask(context, "get", "--raw", "/metrics");
    String ours = HELD + " pods on " + nodes + " nodes";
    String peer = HELD + " on process";
    return List.of(
        each(
            "threads",
            "threads",
            ours,
            withPods.threads() - start.threads(),
            peer,
            withBoth.threads() - withPods.threads()),
        each(
            "heap",
            "KiB",
            ours,
            withPods.heapKib() - start.heapKib(),
            peer,
            withBoth.heapKib() - withPods.heapKib()),
        each(
            "requests",
            "requests",
            "create, watch, exec, delete",
            sum(HOST_REQUESTS, after) - sum(HOST_REQUESTS, before),
            "all requests about pods",
            sum(ALL_POD_REQUESTS, after) - sum(ALL_POD_REQUESTS, before)));
  }

  private record Usage(long threads, long heapKib) {
    static Usage now() {
      System.gc();
      // A pool's idle thread waits with a timeout for its next task, and belongs to no sandbox.
      long busy =
          Thread.getAllStackTraces().values().stream()
              .filter(
                  stack ->
                      Stream.of(stack).noneMatch(frame -> frame.getMethodName().equals("getTask")))
              .count();
      return new Usage(
          busy, (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 10);
    }
  }

  /** Opens the sessions, and then has each answer, so that all are known to be alive at once. */
  private static List<Session> hold(Capability tool) throws IOException, InterruptedException {
    List<Session> sessions = new CopyOnWriteArrayList<>();
    new Contender("open", () -> sessions.add(tool.open(Request.empty())))
        .concurrent(HELD)
        .work()
        .run();
    for (Session session : sessions) {
      session.stdin().write('x');
      session.stdin().flush();
      if (session.stdout().read() != 'x') {
        throw new IOException("a session did not answer");
      }
    }
    return sessions;
  }

  private static BenchmarkResult each(
      String what, String unit, String ours, long total, String peer, long peerTotal) {
    return new BenchmarkResult(
        "held-kubernetes-" + what,
        unit,
        new Samples(ours, List.of((double) total / HELD)),
        new Samples(peer, List.of((double) peerTotal / HELD)),
        RatioTarget.cost(1).withoutBound());
  }

  private static long sum(Pattern counters, String metrics) {
    return counters
        .matcher(metrics)
        .results()
        .mapToLong(line -> Long.parseLong(line.group(1)))
        .sum();
  }

  private static BenchmarkTool tool(BenchmarkContext context, Job job, int warm) {
    return new BenchmarkTool(context, RUNG, job, warm).image(IMAGE);
  }

  /** Returns a name for one of the peer's pods, which is deleted when the row ends. */
  private static String newPodName(BenchmarkContext context) {
    String name = "bench-" + UUID.randomUUID();
    context.onClose(
        () -> {
          try {
            ask(context, "delete", "pod", name, "--force", "--ignore-not-found");
          } catch (IOException | InterruptedException e) {
            System.err.println("bench: the pod " + name + " is left: " + e.getMessage());
          }
        });
    return name;
  }

  private static List<String> kubectl(String... arguments) throws IOException {
    return Stream.concat(
            Stream.of(PeerLaunchers.find("kubectl", "kubernetes-client")), Stream.of(arguments))
        .toList();
  }

  private static String ask(BenchmarkContext context, String... arguments)
      throws IOException, InterruptedException {
    Process process = context.program(kubectl(arguments)).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw context.failure("kubectl " + arguments[0] + " failed");
    }
    return output;
  }
}
