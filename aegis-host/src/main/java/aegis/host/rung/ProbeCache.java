package aegis.host.rung;

import aegis.host.config.ConfigException;
import aegis.host.thread.Workers;
import aegis.spi.Probe;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the probe of one rung under one set of options. A failure is remembered only for a
 * while, since the operator may have installed what was missing.
 */
final class ProbeCache {
  private static final Duration MIN_RETRY_INTERVAL = Duration.ofSeconds(1);
  private static final Duration MAX_RETRY_INTERVAL = Duration.ofMinutes(1);

  /** Between those bounds, a probe waits this many times its own duration before it runs again. */
  private static final int RETRY_FACTOR = 10;

  private final String name;
  private final Supplier<ProbedRung> prober;
  private final Workers workers;
  private @Nullable ProbedRung known;
  private long retryAt;
  private @Nullable FutureTask<ProbedRung> running;

  ProbeCache(String name, Supplier<ProbedRung> prober, Workers workers) {
    this.name = name;
    this.prober = prober;
    this.workers = workers;
  }

  /**
   * Returns the result, and probes first if there is none or a failure is due for a retry.
   *
   * @param needsAllFeatures whether a missing feature counts as a failure
   */
  ProbedRung get(boolean needsAllFeatures) {
    FutureTask<ProbedRung> task;
    synchronized (this) {
      if (known != null) {
        Probe probe = known.probe();
        boolean failed = !isUsable(probe) || (needsAllFeatures && !probe.lacking().isEmpty());
        if (!failed || System.nanoTime() - retryAt < 0) {
          return known;
        }
      }
      if (running == null || running.isDone()) {
        running = new FutureTask<>(this::probe);
        workers.executeEventually(running);
      }
      task = running;
    }
    try {
      return task.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConfigException("interrupted while probing rung \"" + name + "\"", e);
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }

  private ProbedRung probe() {
    long began = System.nanoTime();
    ProbedRung found = prober.get();
    long now = System.nanoTime();
    long interval = Math.max(MIN_RETRY_INTERVAL.toNanos(), RETRY_FACTOR * (now - began));
    synchronized (this) {
      retryAt = now + Math.min(interval, MAX_RETRY_INTERVAL.toNanos());
      // Replacing a usable result revokes the tools that are bound to it, so it must be a gain.
      if (known == null || !isUsable(known.probe()) || hasMore(found.probe(), known.probe())) {
        known = found;
      }
      return known;
    }
  }

  private static boolean isUsable(Probe probe) {
    return probe.reason().isEmpty();
  }

  private static boolean hasMore(Probe found, Probe before) {
    return isUsable(found)
        && found.lacking().size() < before.lacking().size()
        && before.lacking().keySet().containsAll(found.lacking().keySet());
  }
}
