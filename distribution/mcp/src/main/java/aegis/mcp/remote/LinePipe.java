package aegis.mcp.remote;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;

/** A stream of whole lines from many threads. A writer waits while an earlier line is unread. */
final class LinePipe extends InputStream {
  private ByteBuffer unread = ByteBuffer.allocate(0);
  private boolean ended;

  /** Drops the line if the stream has ended. */
  synchronized void put(byte[] line) throws InterruptedException {
    while (unread.hasRemaining() && !ended) {
      wait();
    }
    if (!ended) {
      unread = ByteBuffer.wrap(line);
      notifyAll();
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
    try {
      while (!unread.hasRemaining() && !ended) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (!unread.hasRemaining()) {
      return -1;
    }
    int count = Math.min(length, unread.remaining());
    unread.get(bytes, offset, count);
    if (!unread.hasRemaining()) {
      unread = ByteBuffer.allocate(0);
      notifyAll();
    }
    return count;
  }

  /** Ends the stream after the line that it holds. */
  @Override
  public synchronized void close() {
    ended = true;
    notifyAll();
  }
}
