package aegis.mcp.wire;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one message, in chunks that are reserved in the memory budget. Taking a chunk
 * releases its memory, and closing releases the rest.
 */
public final class Payload implements AutoCloseable {
  private static final int CHUNK_OVERHEAD = 128;

  private final Reservation memory;
  private final Deque<byte[]> chunks = new ArrayDeque<>(2);
  private long size;
  private boolean closed;

  /** Creates an empty payload. */
  public Payload(MemoryBudget budget) {
    memory = budget.open();
  }

  /**
   * Writes a value on one line, with no line end.
   *
   * @param wait how long to wait for room in all; a small value never waits
   * @throws RpcException if there is no room
   */
  public static Payload of(JsonNode value, MemoryBudget budget, Duration wait) {
    Payload payload = new Payload(budget);
    long deadline = System.nanoTime() + wait.toNanos();
    try {
      Json.write(value, chunk -> payload.tryAppend(chunk, deadline));
      return payload;
    } catch (IOException full) {
      payload.close();
      throw RpcException.noMemory(budget);
    } catch (RuntimeException | OutOfMemoryError e) {
      payload.close();
      throw e;
    }
  }

  /** Writes a short message of the gateway's own, whether or not there is room. */
  public static Payload ofShort(RpcMessage message, MemoryBudget budget) {
    Payload payload = new Payload(budget);
    payload.append(Json.bytes(message.tree()));
    return payload;
  }

  /** Returns a JSON array of these payloads, and empties them. */
  public static Payload array(List<Payload> values, MemoryBudget budget) {
    Payload array = new Payload(budget);
    for (Payload value : values) {
      array.append(new byte[] {(byte) (array.size() == 0 ? '[' : ',')});
      for (byte[] chunk; (chunk = value.take()) != null; ) {
        array.append(chunk);
      }
    }
    array.append(new byte[] {']'});
    return array;
  }

  /** Adds a chunk if there is room by the deadline, which is a {@link System#nanoTime}. */
  boolean tryAppend(byte[] chunk, long deadline) {
    long cost = (long) chunk.length + CHUNK_OVERHEAD;
    boolean isSmall = memory.bytes() + cost <= MemoryBudget.SMALL_BYTES;
    return memory.tryGrow(cost, Duration.ofNanos(isSmall ? 0 : deadline - System.nanoTime()))
        && add(chunk);
  }

  private void append(byte[] chunk) {
    memory.add((long) chunk.length + CHUNK_OVERHEAD);
    add(chunk);
  }

  private synchronized boolean add(byte[] chunk) {
    if (!closed) {
      chunks.add(chunk);
      size += chunk.length;
    }
    return !closed;
  }

  /** Adds a line end to the last chunk, so that a short line takes one write. */
  public synchronized Payload endLine() {
    byte[] last = chunks.pollLast();
    if (last != null) {
      byte[] longer = Arrays.copyOf(last, last.length + 1);
      longer[last.length] = '\n';
      chunks.add(longer);
      size++;
      memory.add(1);
    }
    return this;
  }

  /** Returns the number of bytes that were put in, including any that have been taken. */
  public synchronized long size() {
    return size;
  }

  /** Returns the memory that it holds now. */
  long reservedBytes() {
    return memory.bytes();
  }

  /**
   * Removes and returns the first chunk. Returns null at the end, or once the payload is closed.
   */
  synchronized byte @Nullable [] take() {
    byte[] chunk = chunks.poll();
    if (chunk != null) {
      memory.add(-((long) chunk.length + CHUNK_OVERHEAD));
    }
    return chunk;
  }

  /** Returns the bytes in one array that is outside the budget, and closes this payload. */
  public synchronized byte[] drain() {
    ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(size));
    chunks.forEach(all::put);
    close();
    return all.array();
  }

  /**
   * Copies all the bytes into one array, charges it to {@code target}, and closes this payload.
   * Returns null if it was already closed, or if there is no memory for the copy within this time.
   */
  byte @Nullable [] moveTo(Reservation target, Duration wait) {
    boolean hasRoom = memory.tryGrow(size(), wait);
    synchronized (this) {
      if (closed || !hasRoom) {
        return null;
      }
      ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(size));
      chunks.forEach(all::put);
      target.add(size);
      close();
      return all.array();
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      chunks.clear();
      memory.close();
    }
  }
}
