package aegis.mcp.memory;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Bytes reserved in a {@link MemoryBudget}. It is reference counted: the bytes are released when it
 * has been closed once, plus once for each {@link #retain}. It is safe for concurrent use.
 */
public final class Reservation implements AutoCloseable {
  private final MemoryBudget budget;
  private long bytes;
  private int holders = 1;

  Reservation(MemoryBudget budget) {
    this.budget = budget;
  }

  public MemoryBudget budget() {
    return budget;
  }

  public synchronized long bytes() {
    return bytes;
  }

  /** Reserves more bytes, and tells whether there was room within this time. */
  public boolean tryGrow(long more, Duration wait) {
    if (!budget.take(bytes(), more, wait)) {
      return false;
    }
    synchronized (this) {
      if (holders > 0) {
        bytes += more;
        return true;
      }
    }
    budget.add(-more);
    return false;
  }

  /** Grows or shrinks to this size without waiting, and tells whether there was room. */
  public boolean tryResize(long total) {
    long more = total - bytes();
    if (more > 0) {
      return tryGrow(more, Duration.ZERO);
    }
    add(more);
    return true;
  }

  /**
   * Releases bytes if {@code more} is negative. Otherwise reserves them even beyond the limit, so
   * it should be small.
   */
  public synchronized void add(long more) {
    if (holders > 0) {
      long change = Math.max(more, -bytes);
      bytes += change;
      budget.add(change);
    }
  }

  /** Adds a holder, who must also close it. A released reservation stays released. */
  public synchronized Reservation retain() {
    if (holders > 0) {
      holders++;
    }
    return this;
  }

  /** Retains the reservation until the future completes. */
  @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
  public void retainUntil(CompletableFuture<?> work) {
    retain();
    work.whenComplete((result, failure) -> close());
  }

  @Override
  public synchronized void close() {
    if (holders > 0 && --holders == 0) {
      budget.add(-bytes);
      bytes = 0;
    }
  }
}
