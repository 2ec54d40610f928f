package aegis.host.call;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.Objects;

/**
 * A bounded buffer from a tool to a session's reader. Unlike the JDK's, it is tied to no thread.
 */
final class BoundedPipe extends OutputSink {
  private static final int MAX_BYTES_WHILE_RUNNING = 512 << 10;

  /** More than a rung has in flight when its tool dies. It still bounds a faulty rung. */
  private static final int MAX_BYTES_WHILE_DRAINING = 8 << 20;

  private byte[] ring = new byte[0];
  private int head;
  private int size;
  private int maxSize = MAX_BYTES_WHILE_RUNNING;
  private boolean finished;

  private final InputStream reader =
      new InputStream() {
        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return take(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          Objects.checkFromIndexSize(offset, length, bytes.length);
          return length == 0 ? 0 : take(bytes, offset, length);
        }

        @Override
        public int available() {
          synchronized (BoundedPipe.this) {
            return size;
          }
        }

        @Override
        public void close() {
          finish(false);
        }
      };

  InputStream reader() {
    return reader;
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      while (!finished && size >= maxSize) {
        pause();
      }
      if (finished) {
        throw new IOException("the reader has gone");
      }
      if (size == ring.length) {
        grow(Math.min(maxSize, Math.max(2 * size, size + length - done)));
      }
      int tail = (head + size) % ring.length;
      int count = Math.min(length - done, Math.min(ring.length - size, ring.length - tail));
      System.arraycopy(bytes, offset + done, ring, tail, count);
      size += count;
      done += count;
      notifyAll();
    }
  }

  @Override
  synchronized boolean hasRoom(int bytes) {
    return !finished && bytes <= maxSize - size;
  }

  private void grow(int capacity) {
    byte[] larger = new byte[capacity];
    System.arraycopy(ring, head, larger, 0, size - head);
    System.arraycopy(ring, 0, larger, size - head, head);
    ring = larger;
    head = 0;
  }

  private synchronized int take(byte[] bytes, int offset, int length) throws IOException {
    while (size == 0 && !finished) {
      pause();
    }
    if (size == 0) {
      return -1;
    }
    int count = Math.min(length, Math.min(size, ring.length - head));
    System.arraycopy(ring, head, bytes, offset, count);
    size -= count;
    head = size == 0 ? 0 : (head + count) % ring.length;
    notifyAll();
    return count;
  }

  @SuppressWarnings("WaitNotInLoop") // Both callers loop.
  private void pause() throws InterruptedIOException {
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  synchronized void drain() {
    maxSize = MAX_BYTES_WHILE_DRAINING;
    notifyAll();
  }

  @Override
  synchronized void finish(boolean keep) {
    finished = true;
    size = keep ? size : 0;
    notifyAll();
  }
}
