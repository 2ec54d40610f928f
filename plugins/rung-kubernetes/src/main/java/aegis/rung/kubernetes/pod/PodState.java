package aegis.rung.kubernetes.pod;

import aegis.init.PodInit;
import aegis.rung.kubernetes.image.InitImage;
import aegis.spi.RungException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** What the API server says of a pod. */
record PodState(JsonNode pod) {
  private static final Set<String> PULL_FAILURES =
      Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull");
  private static final Set<String> STARTING = Set.of("", "ContainerCreating", "PodInitializing");
  private static final String EVENTS = "For the details, run: kubectl get events";

  String name() {
    return text(pod.at("/metadata/name"));
  }

  String node() {
    return text(pod.at("/spec/nodeName"));
  }

  private static String text(JsonNode value) {
    return PodInit.printable(value.asString(""));
  }

  private static JsonNode find(JsonNode list, String key, String value) {
    return list.valueStream()
        .filter(item -> text(item.path(key)).equals(value))
        .findFirst()
        .orElse(list.path(-1));
  }

  private JsonNode stateOf(String container) {
    return find(pod.at("/status/containerStatuses"), "name", container).path("state");
  }

  private JsonNode condition(String type) {
    return find(pod.at("/status/conditions"), "type", type);
  }

  boolean isRunning() {
    return stateOf(PodManifest.CONNECTOR).has("running")
        && stateOf(PodManifest.TOOL).has("running");
  }

  boolean ranOutOfMemory() {
    return text(stateOf(PodManifest.TOOL).at("/terminated/reason")).equals("OOMKilled");
  }

  boolean toolHasEnded() {
    return stateOf(PodManifest.TOOL).has("terminated");
  }

  /** Tells whether no host can have any more use for the pod, so that any host may delete it. */
  boolean isAbandoned(Instant now) {
    long deadline =
        pod.at("/metadata/annotations").path(PodManifest.START_DEADLINE).asLong(Long.MAX_VALUE);
    return switch (text(pod.at("/status/phase"))) {
      case "Succeeded", "Failed" -> true;
      case "Pending" -> now.getEpochSecond() > deadline;
      default -> false;
    };
  }

  /** Returns the scheduler's reason, while no node fits the pod. */
  Optional<String> whyUnscheduled() {
    JsonNode scheduled = condition("PodScheduled");
    return text(scheduled.path("status")).equals("False")
        ? Optional.of(text(scheduled.path("message")))
        : Optional.empty();
  }

  /** Returns why the cluster has taken the pod away, if it has. */
  Optional<RungException> eviction() {
    JsonNode disruption = condition("DisruptionTarget");
    if (text(pod.at("/status/reason")).equals("Evicted")
        || text(disruption.path("status")).equals("True")) {
      String message =
          text(
              pod.at("/status").has("message")
                  ? pod.at("/status/message")
                  : disruption.path("message"));
      return Optional.of(
          new RungException(
              "the pod %s was evicted from the node %s: %s".formatted(name(), node(), message),
              "Call again. If it recurs, check the node's free memory and disk, and how much the"
                  + " tool writes"));
    }
    return pod.at("/metadata").has("deletionTimestamp")
        ? Optional.of(deleted(name()))
        : Optional.empty();
  }

  static RungException deleted(String name) {
    return new RungException(
        "the pod " + name + " was evicted or deleted", "Call again. " + EVENTS);
  }

  /** Returns why a pod that has not started never will, if that is known. */
  Optional<RungException> startFailure() {
    return eviction()
        .or(() -> failureOf(PodManifest.CONNECTOR))
        .or(() -> failureOf(PodManifest.TOOL))
        .or(this::rejection);
  }

  private Optional<RungException> rejection() {
    return text(pod.at("/status/phase")).equals("Failed")
        ? Optional.of(
            new RungException(
                "the node %s rejected the pod: %s"
                    .formatted(node(), text(pod.at("/status/message"))),
                EVENTS))
        : Optional.empty();
  }

  private Optional<RungException> failureOf(String container) {
    JsonNode state = stateOf(container);
    JsonNode detail = state.has("terminated") ? state.path("terminated") : state.path("waiting");
    String reason = text(detail.path("reason"));
    if (STARTING.contains(reason)) {
      return Optional.empty();
    }
    String message = text(detail.path("message"));
    String image = text(find(pod.at("/spec/containers"), "name", container).path("image"));
    String initFix =
        "Write this release's init image (%s), push it, and set the option \"init-image\" to its name"
            .formatted(InitImage.COMMAND);
    boolean isInit = container.equals(PodManifest.CONNECTOR);
    if (PULL_FAILURES.contains(reason)) {
      return Optional.of(
          new RungException(
              "the node %s cannot pull the image %s: %s".formatted(node(), image, message),
              isInit ? initFix : "Check the image's name, and the option \"pull-secrets\""));
    }
    if (ranOutOfMemory() || message.contains("memory limit too low")) {
      return Optional.of(
          new RungException("the memory limit is too low to start a pod", "Raise it"));
    }
    return Optional.of(
        new RungException(
            "the pod's container \"%s\" did not start from the image %s (%s): %s"
                .formatted(container, image, reason, message),
            isInit ? initFix : EVENTS));
  }

  /** Explains a pod that is still not running when its time is up. */
  RungException lateness(Duration timeout) {
    String wait = "or raise the option \"start-timeout\"";
    return whyUnscheduled()
        .map(
            why ->
                new RungException(
                    "no node fits the pod: " + why,
                    "Check \"node-selector\", \"tolerations\" and the tool's limits, add a node, "
                        + wait))
        .orElseGet(
            () ->
                new RungException(
                    "the pod did not start within %d s%s"
                        .formatted(
                            timeout.toSeconds(), node().isEmpty() ? "" : " on the node " + node()),
                    "Check the node with kubectl get events, " + wait));
  }
}
