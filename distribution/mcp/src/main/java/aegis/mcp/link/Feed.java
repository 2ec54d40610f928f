package aegis.mcp.link;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A server's stdin. A server that stops reading must hold up no caller, so lines go through a queue
 * and another thread. That costs a wake-up, which is saved where a write cannot block: when the
 * line is short, and the server has proved that it read up to the line before.
 */
final class Feed {
  /** Two such lines fit any pipe of the usual size. */
  private static final int SHORT = 8 << 10;

  private static final long MOST_QUEUED = 64L << 20;

  private final OutputStream stdin;
  private final Executor threads;
  private final Queue<byte[]> queue = new ArrayDeque<>();
  private long queued;
  private boolean writing;
  private boolean caughtUp;

  /** The id of the last line, if that was a short request. */
  private @Nullable String last;

  Feed(OutputStream stdin, Executor threads) {
    this.stdin = stdin;
    this.threads = threads;
  }

  /**
   * Sends a line, and returns false if too much is unread already.
   *
   * @param id a request's id, which the server cannot guess; null for any other message
   */
  boolean send(byte[] line, @Nullable String id) {
    synchronized (this) {
      if (queued > MOST_QUEUED) {
        return false;
      }
      boolean direct = caughtUp && !writing && line.length <= SHORT;
      caughtUp = false;
      last = line.length <= SHORT ? id : null;
      queue.add(line);
      queued += line.length;
      if (writing) {
        return true;
      }
      writing = true;
      if (!direct) {
        threads.execute(this::drain);
        return true;
      }
    }
    writeFirst();
    if (hasMore()) {
      threads.execute(this::drain);
    }
    return true;
  }

  synchronized void answered(String id) {
    caughtUp |= id.equals(last);
  }

  private void drain() {
    do {
      writeFirst();
    } while (hasMore());
  }

  private synchronized boolean hasMore() {
    writing = !queue.isEmpty();
    return writing;
  }

  private void writeFirst() {
    byte[] line;
    synchronized (this) {
      line = queue.remove();
      queued -= line.length;
    }
    try {
      stdin.write(line);
    } catch (IOException closed) {
      // The end of its output, or each request's deadline, will tell.
    }
  }
}
