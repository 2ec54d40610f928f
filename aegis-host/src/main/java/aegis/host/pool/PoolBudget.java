package aegis.host.pool;

import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The bounds that all of one host's pools share. */
public final class PoolBudget {
  /** The most sandboxes that may wait, the most memory that they may hold, and for how long. */
  public record Bounds(int count, long bytes, Duration idle) {
    public static final Bounds DEFAULT = new Bounds(32, 2L << 30, Duration.ofMinutes(5));

    public Bounds withCount(int other) {
      return new Bounds(other, bytes, idle);
    }
  }

  private final Bounds bounds;
  private final Workers workers;
  private final Set<WarmSandbox> sandboxes = new HashSet<>();
  private final Set<SandboxPool> filledPools = new HashSet<>();
  private long bytes;
  private boolean closed;

  public PoolBudget(Bounds bounds, Workers workers) {
    this.bounds = bounds;
    this.workers = workers;
  }

  Bounds bounds() {
    return bounds;
  }

  Workers workers() {
    return workers;
  }

  /** Starts to prepare a sandbox for a pool, if there is room. */
  @SuppressWarnings("FutureReturnValueIgnored") // Leaving cannot fail.
  synchronized Optional<WarmSandbox> order(SandboxPool pool, ResolvedTool resolved) {
    long cost = resolved.rung().descriptor().idleMemory();
    if (closed || sandboxes.size() >= bounds.count() || cost > bounds.bytes() - bytes) {
      return Optional.empty();
    }
    WarmSandbox warm = new WarmSandbox(resolved, workers);
    try {
      workers.execute(warm::prepare);
    } catch (OutOfMemoryError noThread) {
      return Optional.empty();
    }
    sandboxes.add(warm);
    filledPools.add(pool);
    bytes += cost;
    warm.gone().thenRun(() -> leave(warm, cost));
    return Optional.of(warm);
  }

  private synchronized void leave(WarmSandbox warm, long cost) {
    sandboxes.remove(warm);
    bytes -= cost;
  }

  synchronized void emptied(SandboxPool pool) {
    filledPools.remove(pool);
  }

  /** Drains the pools of some tools. Each result completes when one sandbox has been freed. */
  public List<CompletableFuture<Void>> drain(Predicate<ResolvedTool> chosen) {
    List<SandboxPool> pools;
    List<CompletableFuture<Void>> freed;
    synchronized (this) {
      pools = filledPools.stream().filter(pool -> chosen.test(pool.tool())).toList();
      freed = sandboxes.stream().filter(s -> chosen.test(s.tool())).map(WarmSandbox::gone).toList();
    }
    pools.forEach(SandboxPool::drain);
    return freed;
  }

  /** Drains every pool, and refuses all later orders. */
  public List<CompletableFuture<Void>> close() {
    synchronized (this) {
      closed = true;
    }
    return drain(tool -> true);
  }
}
