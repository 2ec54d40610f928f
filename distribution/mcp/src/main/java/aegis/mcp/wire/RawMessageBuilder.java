package aegis.mcp.wire;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.MinimumRate;
import aegis.mcp.memory.Reservation;
import java.time.Duration;
import java.util.Arrays;

/**
 * Collects one message as it arrives. It keeps only the first and last bytes if the message is too
 * long, if there is no memory for it, or if it arrives too slowly while others need the memory.
 */
public final class RawMessageBuilder implements MemoryBudget.Peer, AutoCloseable {
  private final int limit;
  private final MemoryBudget budget;
  private final Payload body;
  private final MinimumRate rate = new MinimumRate();
  private long waitNanos;
  private byte[] head = new byte[0];
  private byte[] tail = head;
  private long size;
  private volatile boolean waiting;
  private volatile boolean dropped;

  /**
   * Starts an empty message.
   *
   * @param wait how long a large message may wait for room in all
   */
  public RawMessageBuilder(int limit, MemoryBudget budget, Duration wait) {
    this.limit = limit;
    this.budget = budget;
    body = new Payload(budget);
    waitNanos = wait.toNanos();
  }

  public boolean isTooLong() {
    return size > limit;
  }

  public void append(byte[] bytes, int from, int to) {
    boolean wasShort = size <= RawMessage.KEPT_BYTES;
    size += to - from;
    rate.moved(to - from);
    if (isTooLong()) {
      cutOff();
    } else if (size > RawMessage.KEPT_BYTES) {
      // A shorter message needs no reservation, so that a cancellation always gets through.
      if (wasShort) {
        budget.peers().add(this);
        store(head);
      }
      store(Arrays.copyOfRange(bytes, from, to));
    }
    head = joined(head, bytes, from, Math.min(to, from + RawMessage.KEPT_BYTES - head.length));
    tail = joined(tail, bytes, Math.max(from, to - RawMessage.KEPT_BYTES), to);
    tail = Arrays.copyOfRange(tail, Math.max(0, tail.length - RawMessage.KEPT_BYTES), tail.length);
  }

  private void store(byte[] chunk) {
    long start = System.nanoTime();
    waiting = true;
    if (!dropped && !body.tryAppend(chunk, start + waitNanos)) {
      cutOff();
    }
    long waited = System.nanoTime() - start;
    waitNanos -= waited;
    rate.extendBy(waited);
    waiting = false;
  }

  private static byte[] joined(byte[] first, byte[] bytes, int from, int to) {
    byte[] longer = Arrays.copyOf(first, first.length + to - from);
    System.arraycopy(bytes, from, longer, first.length, to - from);
    return longer;
  }

  /** Returns the message, which the caller must close. */
  public RawMessage build() {
    budget.peers().remove(this);
    if (isTooLong()) {
      return RawMessage.refused(head, tail, RawMessage.Fault.TOO_LONG, limit, budget);
    }
    if (size <= RawMessage.KEPT_BYTES) {
      return RawMessage.whole(head, budget.open(), Duration.ZERO);
    }
    Reservation memory = budget.open();
    Duration wait = Duration.ofNanos(size <= MemoryBudget.SMALL_BYTES ? 0 : waitNanos);
    byte[] whole = body.moveTo(memory, wait);
    if (whole == null) {
      memory.close();
      return RawMessage.refused(head, tail, RawMessage.Fault.NO_MEMORY, limit, budget);
    }
    return RawMessage.whole(whole, memory, Duration.ofNanos(waitNanos));
  }

  @Override
  public long overdueBytes() {
    return !waiting && rate.isBehind() ? body.reservedBytes() : 0;
  }

  @Override
  public void cutOff() {
    dropped = true;
    close();
  }

  @Override
  public void close() {
    budget.peers().remove(this);
    body.close();
  }
}
