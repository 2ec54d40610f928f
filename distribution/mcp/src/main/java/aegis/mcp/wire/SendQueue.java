package aegis.mcp.wire;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.MinimumRate;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The queue of messages to one client or server. Adding a message never blocks, so a peer that does
 * not read blocks only the thread that writes to it.
 */
public final class SendQueue implements MemoryBudget.Peer, AutoCloseable {
  private final MemoryBudget budget;
  private final @Nullable Runnable onCutOff;
  private final Queue<Payload> waiting = new ArrayDeque<>();
  private final Set<Payload> taken = new HashSet<>();
  private final Map<Payload, Long> optional = new HashMap<>();
  private final MinimumRate rate = new MinimumRate();
  private long optionalBytes;
  private boolean closed;

  /**
   * Starts an empty queue.
   *
   * @param onCutOff runs after the messages of a slow peer have been dropped to make room, and must
   *     not block; null if this peer is never cut off for room
   */
  public SendQueue(MemoryBudget budget, @Nullable Runnable onCutOff) {
    this.budget = budget;
    this.onCutOff = onCutOff;
  }

  /** Takes ownership of a message, and drops it if the queue is closed. */
  public synchronized void add(Payload message) {
    if (closed) {
      message.close();
      return;
    }
    if (count() == 0) {
      rate.restart();
      if (onCutOff != null) {
        budget.peers().add(this);
      }
    }
    waiting.add(message);
    notifyAll();
  }

  /**
   * Adds an optional message. Drops it and returns false if more than {@code maxBytes} of optional
   * messages are already queued.
   */
  public synchronized boolean offer(Payload message, long maxBytes) {
    if (optionalBytes > maxBytes) {
      message.close();
      return false;
    }
    if (!closed) {
      long bytes = message.reservedBytes();
      optional.put(message, bytes);
      optionalBytes += bytes;
    }
    add(message);
    return true;
  }

  /** Returns the next message, if any. Pass it to {@link #write} or {@link #discard}. */
  public synchronized @Nullable Payload poll() {
    Payload next = waiting.poll();
    if (next != null) {
      taken.add(next);
    }
    return next;
  }

  /** Waits at most this long for the next message. */
  public synchronized @Nullable Payload poll(Duration wait) throws InterruptedException {
    long deadline = System.nanoTime() + wait.toNanos();
    while (waiting.isEmpty() && !closed && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return poll();
  }

  /** Writes a message from {@link #poll}. It fails if the peer is cut off meanwhile. */
  public void write(Payload message, OutputStream out) throws IOException {
    try {
      long left = message.size();
      for (byte[] chunk; (chunk = message.take()) != null; left -= chunk.length) {
        out.write(chunk);
        rate.moved(chunk.length);
      }
      if (left > 0) {
        throw new IOException("the reader was too slow");
      }
    } finally {
      discard(message);
    }
  }

  /** Releases a message from {@link #poll}. */
  public synchronized void discard(Payload message) {
    message.close();
    taken.remove(message);
    Long bytes = optional.remove(message);
    optionalBytes -= bytes == null ? 0 : bytes;
    if (count() == 0) {
      budget.peers().remove(this);
    }
    notifyAll();
  }

  /** Returns the number of messages that are not yet written in full. */
  public synchronized int count() {
    return waiting.size() + taken.size();
  }

  /** Returns the number of unwritten messages, not counting those from {@link #offer}. */
  public synchronized int requiredCount() {
    return count() - optional.size();
  }

  /** Tells whether the peer has had something to read for this long, and has read nothing. */
  public synchronized boolean isStalled(Duration time) {
    return count() > 0 && rate.idle().compareTo(time) > 0;
  }

  /** Waits for a condition on this queue, and returns false if the peer stalls for this long. */
  public synchronized boolean awaitWhileReading(Predicate<SendQueue> condition, Duration stall)
      throws InterruptedException {
    while (!condition.test(this) && !isStalled(stall)) {
      wait(100);
    }
    return condition.test(this);
  }

  @Override
  public synchronized long overdueBytes() {
    return rate.isBehind()
        ? Stream.concat(waiting.stream(), taken.stream()).mapToLong(Payload::reservedBytes).sum()
        : 0;
  }

  @Override
  public void cutOff() {
    if (clear() && onCutOff != null) {
      onCutOff.run();
    }
  }

  private synchronized boolean clear() {
    List<Payload> all = Stream.concat(waiting.stream(), taken.stream()).toList();
    waiting.clear();
    all.forEach(this::discard);
    return !all.isEmpty();
  }

  public synchronized boolean isClosed() {
    return closed;
  }

  /** Drops the unwritten messages, and any that are added later. */
  @Override
  public synchronized void close() {
    closed = true;
    clear();
    notifyAll();
  }
}
