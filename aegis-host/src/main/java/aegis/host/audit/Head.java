package aegis.host.audit;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock that all hosts of a log share, and the note of its last record.
 *
 * <p>A POSIX lock belongs to the process, and closing any descriptor of the file drops it. So all
 * use of this class must hold {@link #monitor}. It uses no call that an interrupt would close.
 */
final class Head implements Closeable {
  private static final long MOST_NANOS = TimeUnit.SECONDS.toNanos(20);
  private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(2);

  private final RandomAccessFile file;
  private final boolean writing;

  Head(Segments segments, boolean writing) throws IOException {
    file = new RandomAccessFile(segments.head().toFile(), writing ? "rw" : "r");
    this.writing = writing;
  }

  /** Returns one object for the whole JVM, whichever class loader asks. */
  static Object monitor() {
    return "the lock of aegis.host.audit.Head";
  }

  FileLock lock() throws IOException {
    long began = System.nanoTime();
    for (long pause = 20_000; System.nanoTime() - began < MOST_NANOS; ) {
      FileLock lock = file.getChannel().tryLock(0, Long.MAX_VALUE, !writing);
      if (lock != null) {
        return lock;
      }
      LockSupport.parkNanos(pause);
      pause = Math.min(2 * pause, LONGEST_PAUSE);
    }
    throw new IOException("another host has held its lock for 20 s, and may be suspended");
  }

  Link read() throws IOException {
    byte[] bytes = new byte[(int) Math.min(file.length(), 128)];
    file.seek(0);
    file.readFully(bytes);
    return Link.fromHead(bytes);
  }

  void write(Link last) throws IOException {
    file.seek(0);
    file.write(last.toHead());
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
