package aegis.mcp.memory;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * The memory that all clients and servers of one gateway share. Data that is held for a peer is
 * reserved here first. When the budget is full, peers that are too slow are cut off.
 */
public final class MemoryBudget {
  /**
   * Only a reservation up to this size may use the last eighth of the budget, so that large ones
   * cannot starve small ones.
   */
  public static final long SMALL_BYTES = 128 << 10;

  /** How long a large message waits for room. */
  public static final Duration MAX_WAIT = Duration.ofSeconds(5);

  private static final MemoryBudget HEAP =
      new MemoryBudget(Runtime.getRuntime().maxMemory() / 8 * 5);

  private static final long POLL_NANOS = Duration.ofMillis(50).toNanos();

  /** A client or a server for which memory is held until it has sent or read a message. */
  public interface Peer {
    /** Returns the bytes that {@link #cutOff} would free if the peer is too slow, or else 0. */
    long overdueBytes();

    /** Frees those bytes at once. It must not block. */
    void cutOff();
  }

  private record Overdue(Peer peer, long bytes) {}

  private final long limit;
  private final Set<Peer> peers = ConcurrentHashMap.newKeySet();
  private long used;
  private long heldByWaiters;

  public MemoryBudget(long limit) {
    this.limit = limit;
  }

  /** Returns this JVM's one budget, which is five eighths of its heap. */
  public static MemoryBudget ofHeap() {
    return HEAP;
  }

  public long limit() {
    return limit;
  }

  public synchronized long used() {
    return used;
  }

  /** Returns the mutable set of peers that can be cut off. */
  public Set<Peer> peers() {
    return peers;
  }

  /** Returns an empty reservation. */
  public Reservation open() {
    return new Reservation(this);
  }

  /** Describes this limit, for error messages. */
  @Override
  public String toString() {
    return "the gateway's memory limit of " + (limit >> 20) + "MiB";
  }

  /** Reserves bytes even beyond the limit. A negative number releases them. */
  synchronized void add(long bytes) {
    used += bytes;
    if (bytes < 0) {
      notifyAll();
    }
  }

  /**
   * Reserves more bytes for a caller that already holds {@code held}, and tells whether there was
   * room in time.
   */
  boolean take(long held, long bytes, Duration wait) {
    long ceiling = held + bytes <= SMALL_BYTES ? limit : limit - limit / 8;
    long deadline = System.nanoTime() + wait.toNanos();
    while (true) {
      long missing;
      synchronized (this) {
        missing = used + bytes - ceiling;
        if (missing <= 0) {
          used += bytes;
          return true;
        }
        // Waiting threads release nothing, so if they hold too much, waiting would deadlock.
        if (heldByWaiters + held + bytes > ceiling) {
          return false;
        }
      }
      if (!cutOffSlowPeers(missing) && !pause(held, deadline - System.nanoTime())) {
        return false;
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private synchronized boolean pause(long held, long nanosLeft) {
    heldByWaiters += held;
    try {
      TimeUnit.NANOSECONDS.timedWait(this, Math.min(nanosLeft, POLL_NANOS));
      return nanosLeft > 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      heldByWaiters -= held;
    }
  }

  /**
   * Cuts off the fewest slow peers that free this many bytes. If all together would not, it cuts
   * off none.
   */
  private boolean cutOffSlowPeers(long missing) {
    List<Overdue> slow =
        peers.stream()
            .map(peer -> new Overdue(peer, peer.overdueBytes()))
            .filter(overdue -> overdue.bytes() > 0)
            .sorted(Comparator.comparingLong(Overdue::bytes).reversed())
            .toList();
    long freed = 0;
    for (int i = 0; i < slow.size(); i++) {
      freed += slow.get(i).bytes();
      if (freed >= missing) {
        slow.subList(0, i + 1).forEach(overdue -> overdue.peer().cutOff());
        return true;
      }
    }
    return false;
  }
}
