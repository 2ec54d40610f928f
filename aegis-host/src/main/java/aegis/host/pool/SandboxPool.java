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
  /** The size for a tool that does not set {@code warm}, from its second call on. */
  private static final int DEFAULT_SIZE = 2;

  private final ResolvedTool resolved;
  private final PoolBudget budget;
  private final BooleanSupplier wanted;
  private final Runnable releaseImage;
  private final Deque<WarmSandbox> sandboxes = new ArrayDeque<>();
  private long calls;
  private long lastUse = System.nanoTime();
  private @Nullable Future<?> expiry;

  /** {@code wanted} tells whether the tool can still be called. */
  public SandboxPool(ResolvedTool resolved, PoolBudget budget, BooleanSupplier wanted) {
    this.resolved = resolved;
    this.budget = budget;
    this.wanted = wanted;
    releaseImage = resolved.holdImage();
  }

  ResolvedTool tool() {
    return resolved;
  }

  /** Returns the oldest usable sandbox, if there is one. Waits if that is still being prepared. */
  public Optional<Sandbox> take() throws InterruptedException {
    for (WarmSandbox warm = first(); warm != null; warm = next()) {
      Optional<Sandbox> sandbox = warm.claim();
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
    return sandboxes.poll();
  }

  /** Starts to prepare the missing sandboxes, and does not wait. */
  public synchronized void fill() {
    int size =
        resolved.needsRelay()
            ? 0
            : resolved
                .definition()
                .warm()
                .orElse(calls < 2 || resolved.isServer() ? 0 : DEFAULT_SIZE);
    while (sandboxes.size() < size && wanted.getAsBoolean()) {
      Optional<WarmSandbox> warm = budget.order(this, resolved);
      if (warm.isEmpty()) {
        break;
      }
      sandboxes.add(warm.get());
      if (expiry == null) {
        expiry = budget.workers().after(budget.bounds().idle(), this::expire);
      }
    }
  }

  private synchronized void expire() {
    Duration left = budget.bounds().idle().minusNanos(System.nanoTime() - lastUse);
    if (left.isNegative()) {
      drain();
    } else if (expiry != null) {
      expiry.cancel(false);
      expiry = budget.workers().after(left, this::expire);
    }
  }

  /** Frees all waiting sandboxes, in the background, and the image of a tool that is revoked. */
  public synchronized void drain() {
    sandboxes.forEach(WarmSandbox::discard);
    sandboxes.clear();
    if (expiry != null) {
      expiry.cancel(false);
      expiry = null;
    }
    budget.emptied(this);
    if (!wanted.getAsBoolean()) {
      releaseImage.run();
    }
  }
}
