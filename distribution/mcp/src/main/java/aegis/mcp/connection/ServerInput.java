package aegis.mcp.connection;

import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.SendQueue;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A server's stdin. A server that stops reading must not block a caller, so lines are queued and
 * written by another thread. The caller writes directly when that cannot block: the line is short,
 * and the server has answered the previous line, which proves that it has read everything before.
 */
final class ServerInput implements AutoCloseable {
  /** Two such lines fit any pipe of the usual size. */
  private static final int MAX_DIRECT_WRITE_BYTES = 8 << 10;

  static final long MAX_UNREAD_BYTES = 64L << 20;

  private final OutputStream stdin;
  private final GatewayThreads threads;
  private final SendQueue queue;
  private boolean writing;
  private boolean caughtUp;

  /** The id of the last line, if that was a short request. */
  private @Nullable String lastRequestId;

  /**
   * Runs {@code onCutOff} when unread lines have been dropped to free memory. It must not block.
   */
  ServerInput(OutputStream stdin, GatewayContext context, Runnable onCutOff) {
    this.stdin = stdin;
    threads = context.threads();
    queue = new SendQueue(context.memory(), onCutOff);
  }

  /**
   * Sends a line, and returns false if too much is unread already.
   *
   * @param id a request's id, which the server cannot guess; null for any other message
   * @param mayWrite whether this thread may do the writing
   */
  boolean send(Payload line, @Nullable String id, boolean mayWrite) {
    boolean direct;
    synchronized (this) {
      boolean isShort = line.size() <= MAX_DIRECT_WRITE_BYTES;
      if (!queue.offer(line, MAX_UNREAD_BYTES)) {
        return false;
      }
      direct = mayWrite && caughtUp && !writing && isShort;
      writing |= direct;
      caughtUp = false;
      lastRequestId = isShort ? id : null;
    }
    if (direct) {
      writeNext();
      stopWriting();
    }
    flush();
    return true;
  }

  /**
   * Starts a thread that writes the queued lines. If no thread is available, the next call tries
   * again.
   */
  synchronized void flush() {
    if (!writing && queue.count() > 0) {
      writing = threads.tryExecute(this::drain);
    }
  }

  synchronized void answered(String id) {
    caughtUp |= id.equals(lastRequestId);
  }

  private void drain() {
    do {
      writeNext();
    } while (hasMore());
  }

  private synchronized boolean hasMore() {
    writing = queue.count() > 0;
    return writing;
  }

  private synchronized void stopWriting() {
    writing = false;
  }

  private void writeNext() {
    Payload line = queue.poll();
    try {
      if (line != null) {
        queue.write(line, stdin);
      }
    } catch (IOException closed) {
      // The failure is reported when the server's output ends, or at each request's deadline.
    }
  }

  /** Drops the unwritten lines. */
  @Override
  public void close() {
    queue.close();
  }
}
