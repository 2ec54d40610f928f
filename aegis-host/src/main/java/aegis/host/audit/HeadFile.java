package aegis.host.audit;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The file that all hosts lock to write to a log. It holds the number and hash of the last record.
 *
 * <p>A POSIX lock belongs to the process, and closing any descriptor of the file drops it. So all
 * use of this class must hold {@link #monitor}. It avoids channel I/O, since an interrupt would
 * close the file.
 */
final class HeadFile implements Closeable {
  private static final long MIN_PAUSE = TimeUnit.MICROSECONDS.toNanos(20);
  private static final long MAX_PAUSE = TimeUnit.MILLISECONDS.toNanos(10);

  private final RandomAccessFile file;
  private final boolean writing;

  HeadFile(LogFiles logFiles, boolean writing) throws IOException {
    file = new RandomAccessFile(logFiles.head().toFile(), writing ? "rw" : "r");
    this.writing = writing;
  }

  /** Returns one object for the whole JVM, whichever class loader asks. */
  static Object monitor() {
    return "the lock of aegis.host.audit.Head";
  }

  /** Takes the lock, or returns null if another process holds it. */
  @Nullable FileLock tryLock() throws IOException {
    return file.getChannel().tryLock(0, Long.MAX_VALUE, !writing);
  }

  /** Returns how long to wait before the next try for the lock, after this many nanoseconds. */
  static long pauseAfter(long waited) {
    return Math.max(MIN_PAUSE, Math.min(waited / 4, MAX_PAUSE));
  }

  static IOException stillLocked(Duration timeout) {
    return new IOException(
        "another process has held the lock on its file \"head\" for %d s, and may be suspended"
            .formatted(timeout.toSeconds()));
  }

  ChainLink read() throws IOException {
    byte[] bytes = new byte[(int) Math.min(file.length(), 128)];
    file.seek(0);
    file.readFully(bytes);
    return ChainLink.fromHead(bytes);
  }

  void write(ChainLink last) throws IOException {
    file.seek(0);
    file.write(last.toHead());
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
