package aegis.host.pool;

import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The bounds that all of one host's pools share. */
public final class PoolBudget {
  /** The most sandboxes that may wait, the most memory that they may hold, and for how long. */
  public record Terms(int count, long bytes, Duration idle) {
    public static final Terms USUAL = new Terms(32, 2L << 30, Duration.ofMinutes(5));

    public Terms withCount(int other) {
      return new Terms(other, bytes, idle);
    }
  }

  private final Terms terms;
  private final Workers workers;
  private final Set<WarmSandbox> spares = new HashSet<>();
  private final Set<SandboxPool> stocked = new HashSet<>();
  private long bytes;
  private boolean closed;

  public PoolBudget(Terms terms, Workers workers) {
    this.terms = terms;
    this.workers = workers;
  }

  Terms terms() {
    return terms;
  }

  Workers workers() {
    return workers;
  }

  /** Starts to prepare a sandbox for a pool, if there is room. */
  @SuppressWarnings("FutureReturnValueIgnored") // Leaving cannot fail.
  synchronized Optional<WarmSandbox> order(SandboxPool pool, ResolvedTool plan) {
    long cost = plan.rung().descriptor().idleMemory();
    if (closed || spares.size() >= terms.count() || cost > terms.bytes() - bytes) {
      return Optional.empty();
    }
    WarmSandbox spare = new WarmSandbox(plan, workers);
    try {
      workers.execute(spare::prepare);
    } catch (OutOfMemoryError noThread) {
      return Optional.empty();
    }
    spares.add(spare);
    stocked.add(pool);
    bytes += cost;
    spare.gone().thenRun(() -> leave(spare, cost));
    return Optional.of(spare);
  }

  private synchronized void leave(WarmSandbox spare, long cost) {
    spares.remove(spare);
    bytes -= cost;
  }

  synchronized void emptied(SandboxPool pool) {
    stocked.remove(pool);
  }

  /** Drains every pool, and returns what completes as each sandbox is freed. */
  public List<CompletableFuture<Void>> close() {
    List<SandboxPool> pools;
    List<CompletableFuture<Void>> freed;
    synchronized (this) {
      closed = true;
      pools = List.copyOf(stocked);
      freed = spares.stream().map(WarmSandbox::gone).toList();
    }
    pools.forEach(SandboxPool::drain);
    return freed;
  }
}
