package aegis.mcp.memory;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Bytes taken from a {@link MemoryBudget}. They go back when it has been closed once, and once more
 * for each {@link #retain}. It is safe for concurrent use.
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

  /** Takes more bytes, and tells whether there was room within this time. */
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

  /** Takes or gives back bytes so as to hold this many, and tells whether there was room now. */
  public boolean tryResize(long total) {
    long more = total - bytes();
    if (more > 0) {
      return tryGrow(more, Duration.ZERO);
    }
    add(more);
    return true;
  }

  /** Gives back bytes, or takes a few whether or not there is room. */
  public synchronized void add(long more) {
    if (holders > 0) {
      long change = Math.max(more, -bytes);
      bytes += change;
      budget.add(change);
    }
  }

  /** Adds a holder, who must close it too. This does not reopen it. */
  public synchronized Reservation retain() {
    if (holders > 0) {
      holders++;
    }
    return this;
  }

  /** Adds a holder until some work is over. */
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
