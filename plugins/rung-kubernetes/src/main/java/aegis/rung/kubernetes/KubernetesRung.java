package aegis.rung.kubernetes;

import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.File;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs each sandbox as a pod. This class is all that a host loads at its start: the rest, with the
 * Kubernetes client, is loaded when there is a cluster to talk to.
 */
public final class KubernetesRung implements Rung {
  private @Nullable Rung loaded;

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("kubernetes", "a restricted pod, and seccomp")
        .assurance("tested; trusts the cluster, and all of its node's kernel")
        .idleMemory(1L << 20)
        .features(
            Feature.IMAGES,
            Feature.FILE_GRANTS,
            Feature.NESTED_GRANTS,
            Feature.STAGED_WRITES,
            Feature.CHECKPOINTS,
            Feature.VOLUMES,
            Feature.STAGED_FOLDERS,
            Feature.TERMINALS,
            Feature.TRACE,
            Feature.HIDE,
            Feature.HOME_LINKS,
            Feature.HIDDEN_FILES,
            Feature.HIDDEN_PROCESSES,
            Feature.PRIVATE_TMP,
            Feature.LOOPBACK,
            Feature.NETWORK,
            Feature.UNIX_SOCKETS,
            Feature.SESSIONS,
            Feature.SIGNALS,
            Feature.JOINED_OUTPUT,
            Feature.MEMORY_LIMIT,
            Feature.PROCESS_LIMIT,
            Feature.CPU_LIMIT)
        .option("context", "the context of the kubeconfig; by default its current one")
        .option("namespace", "where the pods go; by default the context's namespace")
        .option("init-image", "the cluster's name for the init's image")
        .option("runtime-class", "the pods' RuntimeClass")
        .option("node-selector", "labels that a node must have, as in pool=tools,zone=a")
        .option("tolerations", "taints to tolerate, as in dedicated=tools:NoSchedule,spot")
        .option("pull-secrets", "the names of image pull secrets, with commas between them")
        .option("start-timeout", "how long a pod may take to start; by default 120s")
        .option("max-transfer", "the most file content that goes each way; by default 256MiB")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    try {
      return pods(context).probe(context);
    } catch (RungException e) {
      return Probe.unusable(e.reason(), e.fix());
    }
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    return pods(context).prepare(spec, context);
  }

  private synchronized Rung pods(RungContext context) throws RungException {
    requireCluster(context);
    if (loaded == null) {
      loaded = ClientLoader.load(context);
    }
    return loaded;
  }

  /** ~/.kube/config alone is not enough, or "aegis doctor" would start pods in any such cluster. */
  private static void requireCluster(RungContext context) throws RungException {
    String files = System.getenv().getOrDefault("KUBECONFIG", "");
    if (files.isEmpty()) {
      if (context.option("context").isEmpty() && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
        throw new RungException(
            "no cluster is named",
            "Set KUBECONFIG, or set the option \"context\" to one of ~/.kube/config");
      }
    } else if (Stream.of(files.split(":", -1))
        .map(File::new)
        .noneMatch(file -> file.isFile() && file.canRead())) {
      throw new RungException(
          "KUBECONFIG names no file that this user can read: " + files, "Correct it");
    }
  }

  @Override
  public synchronized void shutdown() {
    if (loaded != null) {
      loaded.shutdown();
    }
  }
}
