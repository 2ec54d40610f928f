package aegis.rung.kubernetes.pod;

import aegis.init.ChannelThreads;
import aegis.rung.kubernetes.api.ApiSocket;
import aegis.rung.kubernetes.api.ClusterClient;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import tools.jackson.databind.JsonNode;

/** One host's pods in a namespace, which other hosts may share: starts them, and deletes them. */
final class Namespace implements AutoCloseable {
  private static final Duration SWEEP_INTERVAL = Duration.ofMinutes(1);
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(1);

  /** The kubelet reports a container's end within a few seconds. */
  private static final int STATUS_TRIES = 12;

  private static final long STATUS_PAUSE_MILLIS = 250;

  private final ClusterClient client;
  private final RungContext context;
  private final ScheduledFuture<?> sweeps;

  /** The pods that this host may have made, and has not deleted. */
  private final Set<String> owned = ConcurrentHashMap.newKeySet();

  /** Those among them that are finished with, and that the API server has not let it delete. */
  private final Set<String> overdue = ConcurrentHashMap.newKeySet();

  /** Is held for reading while a pod is created, so that no deletion can overtake that. */
  private final ReadWriteLock closing = new ReentrantReadWriteLock();

  private boolean closed;

  Namespace(RungContext context, ScheduledExecutorService timer) throws RungException {
    this.context = context;
    client =
        ClusterClient.open(
            PodOptions.text(context, "context"), PodOptions.text(context, "namespace"), context);
    long seconds = SWEEP_INTERVAL.toSeconds();
    sweeps =
        timer.scheduleWithFixedDelay(
            () -> ChannelThreads.POOL.execute(this::trySweep), seconds, seconds, TimeUnit.SECONDS);
  }

  @Override
  public String toString() {
    return client.toString();
  }

  static String newPodName() {
    return "aegis-" + UUID.randomUUID().toString().replace("-", "").substring(0, 24);
  }

  /** Finds out, before any pod is made, that this user could delete it again. */
  void requireDeletion() throws RungException {
    client.delete(newPodName());
  }

  /** Creates a pod, and waits until it runs. Call {@link #delete} even if this throws. */
  PodState start(PodManifest manifest) throws RungException {
    Map<String, Object> pod = manifest.toJson();
    JsonNode admitted = create(manifest.name(), pod);
    PodManifest.requireUnchanged(ClusterClient.treeOf(pod), admitted);
    Duration timeout = manifest.options().startTimeout();
    long deadline = System.nanoTime() + timeout.toNanos();
    PodState state = new PodState(admitted);
    while (!state.isRunning() && deadline - System.nanoTime() > 0) {
      state = watch(state, deadline);
    }
    if (!state.isRunning()) {
      throw state.lateness(timeout);
    }
    return state;
  }

  private JsonNode create(String name, Map<String, Object> pod) throws RungException {
    closing.readLock().lock();
    try {
      if (closed) {
        throw new RungException("the rung has been shut down", "");
      }
      owned.add(name);
      return client.create(name, pod);
    } finally {
      closing.readLock().unlock();
    }
  }

  /** Follows a pod until it runs, the time is up, or the API server ends the watch. */
  private PodState watch(PodState known, long deadline) throws RungException {
    PodState state = known;
    try (ApiSocket events = client.watch(known.name())) {
      while (!state.isRunning() && deadline - System.nanoTime() > 0) {
        context.progress(
            state.whyUnscheduled().map(why -> "waiting for a node that fits the pod").orElse(""));
        JsonNode event = ClusterClient.parse(events.receive(PROGRESS_INTERVAL).orElse(new byte[0]));
        String type = event.path("type").asString("");
        if (type.equals("ADDED") || type.equals("MODIFIED") || type.equals("DELETED")) {
          state = new PodState(event.path("object"));
        }
        Optional<RungException> failure = state.startFailure();
        if (failure.isPresent() || type.equals("DELETED")) {
          throw failure.orElseGet(() -> PodState.deleted(known.name()));
        }
      }
    } catch (InterruptedIOException e) {
      throw new RungException("interrupted while a pod was starting", "", e);
    } catch (IOException watchEnded) {
      pause();
      return new PodState(
          client.get(known.name()).orElseThrow(() -> PodState.deleted(known.name())));
    }
    return state;
  }

  ApiSocket connect(String pod, Duration silence) throws RungException {
    return client.exec(
        pod,
        PodManifest.CONNECTOR,
        List.of("/connector", "relay", Long.toString(silence.toSeconds())));
  }

  /**
   * Finds out why a pod's connection has ended unasked. Returns if the tool ran out of memory, and
   * otherwise throws the cause.
   */
  void explainLoss(PodState started) throws RungException {
    for (int tries = 0; tries < STATUS_TRIES; tries++) {
      PodState state =
          new PodState(
              client.get(started.name()).orElseThrow(() -> PodState.deleted(started.name())));
      if (state.eviction().isPresent()) {
        throw state.eviction().get();
      }
      if (state.ranOutOfMemory()) {
        return;
      }
      if (state.toolHasEnded()) {
        throw new RungException(
            "the pod %s ended, because it lost its connection through the API server, or was killed on the node %s"
                .formatted(started.name(), started.node()),
            "Check whether the API server or the node has restarted, and call again");
      }
      pause();
    }
    throw new RungException(
        "the node %s, which ran the pod %s, no longer answers"
            .formatted(started.node(), started.name()),
        "Check it with kubectl get nodes, and call again");
  }

  private static void pause() throws RungException {
    try {
      Thread.sleep(STATUS_PAUSE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RungException("interrupted while asking about a pod", "", e);
    }
  }

  /** Deletes one of this host's pods, now or at a later sweep. */
  void delete(String pod) {
    try {
      if (owned.contains(pod)) {
        client.delete(pod);
      }
      owned.remove(pod);
      overdue.remove(pod);
    } catch (RungException e) {
      overdue.add(pod);
      context.log(
          System.Logger.Level.DEBUG, "the pod " + pod + " will be deleted later: " + e.reason());
    }
  }

  /** Deletes the pods that any host has left. A pod that runs is left alone: it ends by itself. */
  void sweep() throws RungException {
    JsonNode pods =
        client.list(PodManifest.LABEL + "=" + PodManifest.LABEL_VALUE, "status.phase!=Running");
    for (JsonNode each : pods) {
      PodState pod = new PodState(each);
      if (pod.isAbandoned(Instant.now()) && !owned.contains(pod.name())) {
        client.delete(pod.name());
      }
    }
    List.copyOf(overdue).forEach(this::delete);
  }

  private void trySweep() {
    try {
      sweep();
    } catch (RungException e) {
      context.log(
          System.Logger.Level.WARNING,
          "ended pods cannot be deleted: " + e.reason() + ". " + e.fix());
    }
  }

  /** Deletes the pods that are left. It gives up at the first failure, to end promptly. */
  @Override
  public void close() {
    closing.writeLock().lock();
    try {
      closed = true;
    } finally {
      closing.writeLock().unlock();
    }
    sweeps.cancel(false);
    try (client) {
      for (String pod : owned) {
        client.delete(pod);
      }
    } catch (RungException e) {
      context.log(
          System.Logger.Level.WARNING, "pods are left for the next host to delete: " + e.reason());
    }
  }
}
