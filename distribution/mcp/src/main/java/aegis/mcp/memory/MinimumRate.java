package aegis.mcp.memory;

import java.time.Duration;

/** Tells whether a peer moves a message at 1 MiB a second, give or take two seconds. */
public final class MinimumRate {
  private static final long GRACE_NANOS = Duration.ofSeconds(2).toNanos();
  private static final long NANOS_PER_BYTE = Duration.ofSeconds(1).toNanos() >> 20;

  private long moved = System.nanoTime();
  private long due = moved + GRACE_NANOS;

  /** Starts anew, since the peer had nothing to move until now. */
  public synchronized void restart() {
    moved = System.nanoTime();
    due = moved + GRACE_NANOS;
  }

  /** Moves the due time on by a wait that was not the peer's fault. */
  public synchronized void excuse(long nanos) {
    due += nanos;
  }

  public synchronized void moved(int bytes) {
    moved = System.nanoTime();
    long lead = Math.max(due - moved, -GRACE_NANOS) + bytes * NANOS_PER_BYTE;
    due = moved + Math.min(lead, GRACE_NANOS);
  }

  public synchronized boolean isBehind() {
    return System.nanoTime() - due > 0;
  }

  /** Returns the time since a byte was last moved. */
  public synchronized Duration idle() {
    return Duration.ofNanos(System.nanoTime() - moved);
  }
}
