package aegis.rung.kubernetes.pod;

import aegis.api.Limit;
import aegis.init.InitSetup;
import aegis.init.PodInit;
import aegis.init.RootLayout;
import aegis.rung.kubernetes.files.Message;
import aegis.rung.kubernetes.files.Upload;
import aegis.rung.kubernetes.image.InitImage;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The pod of one sandbox. It meets the "restricted" profile of the Pod Security Standards.
 *
 * <p>The kubelet starts containers in order, and waits for a start hook before it goes on. So the
 * connector's hook puts the init in place sooner than an init container would.
 */
record PodManifest(String name, SandboxSpec spec, PodOptions options, PodMounts mounts) {
  static final String CONNECTOR = "connector";
  static final String TOOL = "tool";
  static final String LABEL = "app.kubernetes.io/name";
  static final String LABEL_VALUE = "aegis-sandbox";

  /** An annotation: when the pod's own host will long have given up on its start. */
  static final String START_DEADLINE = "aegis.dev/start-deadline";

  /** The connector's first process, and the three threads of its relay. */
  static final int CONNECTOR_TASKS = 4;

  /** How long a container waits for the host, beyond the time that the pod may take to start. */
  private static final Duration CONNECT_MARGIN = Duration.ofMinutes(1);

  private static final Duration CLOCK_MARGIN = Duration.ofMinutes(5);
  private static final String PROGRAMS = "/.aegis";
  private static final long IDLE_MEMORY = 16L << 20;
  private static final String IDLE_CPU = "5m";
  private static final long BLOCK_SIZE = 4096;

  private static final Map<String, Object> CONTAINER_SECURITY =
      Map.of(
          "allowPrivilegeEscalation", false,
          "readOnlyRootFilesystem", true,
          "capabilities", Map.of("drop", List.of("ALL")));

  Map<String, Object> toJson() {
    Instant deadline = Instant.now().plus(options.startTimeout()).plus(CLOCK_MARGIN);
    Map<String, Object> metadata =
        Map.of(
            "name", name,
            "labels", Map.of(LABEL, LABEL_VALUE, "sidecar.istio.io/inject", "false"),
            "annotations",
                Map.of(
                    START_DEADLINE,
                    Long.toString(deadline.getEpochSecond()),
                    "linkerd.io/inject",
                    "disabled"));
    Map<String, Object> pod = new TreeMap<>();
    pod.put("restartPolicy", "Never");
    pod.put("terminationGracePeriodSeconds", 1);
    pod.put("automountServiceAccountToken", false);
    pod.put("enableServiceLinks", false);
    pod.put("securityContext", security());
    pod.put("containers", List.of(connector(), tool()));
    pod.put("volumes", volumes());
    addNames(pod);
    addPlacement(pod);
    return Map.of("apiVersion", "v1", "kind", "Pod", "metadata", metadata, "spec", pod);
  }

  /** A pod has no process limit. With a user of its own, RLIMIT_NPROC counts this pod alone. */
  private static Map<String, Object> security() {
    int user = ThreadLocalRandom.current().nextInt(1_000_000_000, 2_000_000_000);
    return Map.of(
        "runAsNonRoot",
        true,
        "runAsUser",
        user,
        "runAsGroup",
        user,
        "seccompProfile",
        Map.of("type", "RuntimeDefault"),
        // The init listens as the name server, and on the granted ports.
        "sysctls",
        List.of(Map.of("name", "net.ipv4.ip_unprivileged_port_start", "value", "0")));
  }

  private void addNames(Map<String, Object> pod) {
    pod.put("hostname", InitSetup.HOSTNAME);
    pod.put("dnsPolicy", "None");
    pod.put(
        "dnsConfig",
        Map.of(
            "nameservers",
            List.of(PodInit.NAME_SERVER),
            "options",
            List.of(Map.of("name", "use-vc"))));
    pod.put(
        "hostAliases",
        PodInit.hosts(spec).entrySet().stream()
            // The API server refuses a name with an underscore.
            .filter(host -> !host.getKey().contains("_"))
            .map(host -> Map.of("ip", host.getValue(), "hostnames", List.of(host.getKey())))
            .toList());
  }

  private void addPlacement(Map<String, Object> pod) {
    Map<String, String> labels = new TreeMap<>(options.nodeSelector());
    labels.putIfAbsent("kubernetes.io/os", "linux");
    labels.putIfAbsent("kubernetes.io/arch", InitImage.architecture());
    pod.put("nodeSelector", labels);
    pod.put("tolerations", options.tolerations());
    pod.put(
        "imagePullSecrets",
        options.pullSecrets().stream().map(secret -> Map.of("name", secret)).toList());
    options.runtimeClass().ifPresent(runtime -> pod.put("runtimeClassName", runtime));
    // Idle pods ask for so little that the scheduler would otherwise fill one node first.
    pod.put(
        "topologySpreadConstraints",
        List.of(
            Map.of(
                "maxSkew",
                1,
                "topologyKey",
                "kubernetes.io/hostname",
                "whenUnsatisfiable",
                "ScheduleAnyway",
                "labelSelector",
                Map.of("matchLabels", Map.of(LABEL, LABEL_VALUE)))));
  }

  private String secondsToWait() {
    return Long.toString(options.startTimeout().plus(CONNECT_MARGIN).toSeconds());
  }

  private Map<String, Object> connector() {
    List<String> install = new ArrayList<>(List.of("/connector", "install", Message.VERSION));
    install.addAll(mounts.mountPoints());
    return Map.of(
        "name", CONNECTOR,
        "image", options.initImage(),
        "command", List.of("/connector", "hold", secondsToWait()),
        "lifecycle", Map.of("postStart", Map.of("exec", Map.of("command", install))),
        "securityContext", CONTAINER_SECURITY,
        "resources",
            Map.of(
                "requests",
                Map.of("memory", "4Mi", "cpu", IDLE_CPU),
                "limits",
                Map.of("memory", "128Mi")),
        "volumeMounts",
            List.of(
                Map.of("name", "programs", "mountPath", PROGRAMS),
                Map.of("name", "files", "mountPath", "/files")));
  }

  /** Without an image, the tool is a static program, and the init's own image is its root. */
  private Map<String, Object> tool() {
    List<Map<String, Object>> volumes = new ArrayList<>();
    volumes.add(Map.of("name", "programs", "mountPath", PROGRAMS, "readOnly", true));
    List<String> scratch = new RootLayout(spec).scratch();
    for (int i = 0; i < scratch.size(); i++) {
      volumes.add(Map.of("name", "private-" + i, "mountPath", scratch.get(i)));
    }
    mounts
        .mounts()
        .forEach(
            (target, mount) ->
                volumes.add(
                    Map.of(
                        "name", "files",
                        "mountPath", target.toString(),
                        "subPath", mount.source().toString().substring(1),
                        "readOnly", !mount.writable())));
    return Map.of(
        "name",
        TOOL,
        "image",
        spec.image().orElse(options.initImage()),
        "command",
        List.of(PROGRAMS + "/connector", "start", secondsToWait()),
        "workingDir",
        spec.workingDirectory(),
        "terminationMessagePath",
        PROGRAMS + "/closed/termination-log",
        "securityContext",
        CONTAINER_SECURITY,
        "resources",
        resources(),
        "volumeMounts",
        volumes);
  }

  /** A limit that was asked for is also reserved. The host's default is only a bound. */
  private Map<String, Object> resources() {
    Map<String, String> limits = new TreeMap<>();
    spec.limits().memory().ifPresent(bytes -> limits.put("memory", bytes.toString()));
    spec.limits().cpus().ifPresent(cores -> limits.put("cpu", Math.round(cores * 1000) + "m"));
    long memory =
        spec.limits().memory().filter(bytes -> spec.isAsked(Limit.MEMORY)).orElse(IDLE_MEMORY);
    return Map.of(
        "limits",
        limits,
        "requests",
        Map.of("memory", Long.toString(memory), "cpu", limits.getOrDefault("cpu", IDLE_CPU)));
  }

  private List<Map<String, Object>> volumes() {
    List<Map<String, Object>> volumes = new ArrayList<>();
    volumes.add(Map.of("name", "programs", "emptyDir", Map.of()));
    // Room for what goes in and what comes back, each file rounded up to a block.
    int trees = spec.volumes().isEmpty() ? 1 : 2;
    long room = 2L * trees * (options.maxTransfer() + Upload.MAX_FILES * BLOCK_SIZE);
    volumes.add(Map.of("name", "files", "emptyDir", Map.of("sizeLimit", Long.toString(room))));
    RootLayout layout = new RootLayout(spec);
    for (int i = 0; i < layout.scratch().size(); i++) {
      volumes.add(
          Map.of(
              "name",
              "private-" + i,
              "emptyDir",
              Map.of("medium", "Memory", "sizeLimit", Long.toString(layout.scratchSize()))));
    }
    return volumes;
  }

  /**
   * Refuses a pod to which the cluster's admission has added a container or a mount, or has given
   * one of the node's namespaces or other security settings. A proxy on loopback, or a token, would
   * be in the tool's reach.
   */
  static void requireUnchanged(JsonNode sent, JsonNode admitted) throws RungException {
    JsonNode pod = admitted.path("spec");
    List<String> changes = new ArrayList<>();
    Stream.of("hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace")
        .filter(field -> pod.path(field).asBoolean(false))
        .forEach(changes::add);
    Stream.of("containers", "initContainers", "volumes")
        .filter(field -> pod.path(field).size() != sent.path("spec").path(field).size())
        .forEach(changes::add);
    if (!changes.contains("volumes")
        && !pod.path("volumes").valueStream().allMatch(volume -> volume.has("emptyDir"))) {
      changes.add("volumes");
    }
    Stream.of("securityContext", "containers/0/securityContext", "containers/1/securityContext")
        .filter(field -> !keeps(pod.at("/" + field), sent.at("/spec/" + field)))
        .forEach(changes::add);
    if (!pod.path("runtimeClassName").equals(sent.path("spec").path("runtimeClassName"))
        && sent.path("spec").has("runtimeClassName")) {
      changes.add("runtimeClassName");
    }
    if (!changes.isEmpty()) {
      throw new RungException(
          "the cluster changed the pod's "
              + String.join(" and ", changes)
              + ", so its confinement is unknown",
          "Exempt the namespace from the webhook or policy that does this");
    }
  }

  /** Tells whether an object has each field that was sent, with the same value. */
  private static boolean keeps(JsonNode admitted, JsonNode sent) {
    return sent.properties().stream()
        .allMatch(field -> admitted.path(field.getKey()).equals(field.getValue()));
  }
}
