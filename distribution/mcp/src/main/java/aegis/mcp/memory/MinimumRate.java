package aegis.mcp.memory;

import java.time.Duration;

/** Tracks whether a peer transfers at least 1 MiB a second, with a tolerance of two seconds. */
public final class MinimumRate {
  private static final long GRACE_NANOS = Duration.ofSeconds(2).toNanos();
  private static final long NANOS_PER_BYTE = Duration.ofSeconds(1).toNanos() >> 20;

  private long moved = System.nanoTime();
  private long due = moved + GRACE_NANOS;

  /** Restarts the measurement, because the peer had nothing to transfer until now. */
  public synchronized void restart() {
    moved = System.nanoTime();
    due = moved + GRACE_NANOS;
  }

  /** Extends the deadline by a wait that the peer did not cause. */
  public synchronized void extendBy(long nanos) {
    due += nanos;
  }

  public synchronized void moved(int bytes) {
    moved = System.nanoTime();
    long credit = Math.max(due - moved, -GRACE_NANOS) + bytes * NANOS_PER_BYTE;
    due = moved + Math.min(credit, GRACE_NANOS);
  }

  public synchronized boolean isBehind() {
    return System.nanoTime() - due > 0;
  }

  /** Returns the time since a byte was last transferred. */
  public synchronized Duration idle() {
    return Duration.ofNanos(System.nanoTime() - moved);
  }
}
