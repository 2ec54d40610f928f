package aegis.rung.kubernetes.pod;

import aegis.init.ProbeLaunch;
import aegis.rung.kubernetes.KubernetesRung;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** The rung itself. {@link KubernetesRung} loads it, with the Kubernetes client, on first use. */
public final class PodRung implements Rung {
  private final Map<List<Optional<String>>, Namespace> namespaces = new HashMap<>();
  private final Map<RungContext, PodOptions> options = new WeakHashMap<>();
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1,
          task -> {
            Thread thread = new Thread(task, "aegis-kubernetes");
            thread.setDaemon(true);
            return thread;
          });

  /** Starts no thread, and connects to nothing. */
  public PodRung() {
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public RungDescriptor descriptor() {
    return new KubernetesRung().descriptor();
  }

  /**
   * The init tests that the network is closed before it reports a pod ready, here as in every pod.
   */
  @Override
  public Probe probe(RungContext context) {
    context.progress("");
    try {
      PodOptions chosen = options(context);
      Namespace namespace = namespace(context);
      namespace.requireDeletion();
      namespace.sweep();
      try (PodSandbox trial = prepare(ProbeLaunch.spec(Probe.usable()), context)) {
        int abi = trial.landlockAbi();
        Probe probe =
            Probe.usable()
                .withNote("pods run in " + namespace)
                .withNote(
                    "a trial pod on the node %s had loopback only, seccomp and %s"
                        .formatted(trial.node(), abi == 0 ? "no Landlock" : "Landlock " + abi))
                .withNote(
                    "memory and CPU are limited by the pod's cgroup, and processes by"
                        + " RLIMIT_NPROC");
        return chosen
            .runtimeClass()
            .map(
                name ->
                    probe.withNote(
                        "the cluster accepted the runtime class "
                            + name
                            + "; what that isolates is not checked"))
            .orElse(probe);
      }
    } catch (RungException e) {
      return Probe.unusable(e.reason(), e.fix());
    }
  }

  @Override
  public PodSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    return PodSandbox.open(spec, options(context), namespace(context), context, timer);
  }

  private synchronized PodOptions options(RungContext context) throws RungException {
    PodOptions known = options.get(context);
    if (known == null) {
      known = PodOptions.of(context);
      options.put(context, known);
    }
    return known;
  }

  private synchronized Namespace namespace(RungContext context) throws RungException {
    if (timer.isShutdown()) {
      throw new RungException("the rung has been shut down", "");
    }
    List<Optional<String>> key =
        List.of(PodOptions.text(context, "context"), PodOptions.text(context, "namespace"));
    Namespace known = namespaces.get(key);
    if (known == null) {
      // The client looks for its services there, and must not find an application's.
      Thread thread = Thread.currentThread();
      ClassLoader before = thread.getContextClassLoader();
      thread.setContextClassLoader(PodRung.class.getClassLoader());
      try {
        known = new Namespace(context, timer);
      } finally {
        thread.setContextClassLoader(before);
      }
      namespaces.put(key, known);
    }
    return known;
  }

  @Override
  public synchronized void shutdown() {
    namespaces.values().forEach(Namespace::close);
    namespaces.clear();
    timer.shutdownNow();
  }
}
