package aegis.host.pool;

import aegis.host.resolve.ResolvedTool;
import aegis.spi.Sandbox;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Sandboxes prepared ahead for one tool. Each serves one call; none is ever reused. */
public final class SandboxPool {
  /** What a tool gets that says nothing, once a second call shows that it is in use. */
  private static final int DEFAULT_SIZE = 2;

  private final ResolvedTool plan;
  private final PoolBudget reserve;
  private final BooleanSupplier wanted;
  private final Deque<WarmSandbox> spares = new ArrayDeque<>();
  private long calls;
  private long lastUse = System.nanoTime();
  private @Nullable Future<?> expiry;

  /** Takes a test of whether the tool can still be called. */
  public SandboxPool(ResolvedTool plan, PoolBudget reserve, BooleanSupplier wanted) {
    this.plan = plan;
    this.reserve = reserve;
    this.wanted = wanted;
  }

  ResolvedTool tool() {
    return plan;
  }

  /** Returns the oldest sound sandbox, if there is one. It may have to be waited for. */
  public Optional<Sandbox> take() throws InterruptedException {
    for (WarmSandbox spare = first(); spare != null; spare = next()) {
      Optional<Sandbox> sandbox = spare.claim();
      if (sandbox.isPresent()) {
        return sandbox;
      }
    }
    return Optional.empty();
  }

  private synchronized @Nullable WarmSandbox first() {
    calls++;
    lastUse = System.nanoTime();
    return next();
  }

  private synchronized @Nullable WarmSandbox next() {
    return spares.poll();
  }

  /** Orders what is missing. It does not wait. */
  public synchronized void fill() {
    int size = plan.definition().warm().orElse(calls < 2 || plan.isServer() ? 0 : DEFAULT_SIZE);
    while (spares.size() < size && wanted.getAsBoolean()) {
      Optional<WarmSandbox> spare = reserve.order(this, plan);
      if (spare.isEmpty()) {
        break;
      }
      spares.add(spare.get());
      if (expiry == null) {
        expiry = reserve.workers().after(reserve.bounds().idle(), this::expire);
      }
    }
  }

  private synchronized void expire() {
    Duration left = reserve.bounds().idle().minusNanos(System.nanoTime() - lastUse);
    if (left.isNegative()) {
      drain();
    } else if (expiry != null) {
      expiry.cancel(false);
      expiry = reserve.workers().after(left, this::expire);
    }
  }

  /** Frees all that waits, in the background. */
  public synchronized void drain() {
    spares.forEach(WarmSandbox::discard);
    spares.clear();
    if (expiry != null) {
      expiry.cancel(false);
      expiry = null;
    }
    reserve.emptied(this);
  }
}
