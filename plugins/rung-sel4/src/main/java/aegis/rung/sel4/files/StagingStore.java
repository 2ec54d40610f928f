package aegis.rung.sel4.files;

import aegis.linux.ScratchFolder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Accounts for and limits the host resources that one tool's files use: disk for copies, and heap
 * for names.
 */
final class StagingStore implements Closeable {
  private static final long MAX_HEAP = 64 << 20;
  private static final int HEAP_PER_NODE = 400;

  private final Path cache;
  private @Nullable ScratchFolder scratch;
  private long freeDisk;
  private long freeHeap = MAX_HEAP;
  private long serial;

  StagingStore(Path cache, long freeDisk) {
    this.cache = cache;
    this.freeDisk = freeDisk;
  }

  long nextSerial() {
    return ++serial;
  }

  /** Returns the name for a new copy. */
  Path newFile() throws IOException {
    if (scratch == null) {
      scratch = ScratchFolder.in(cache);
    }
    return scratch.path().resolve(Long.toString(nextSerial()));
  }

  /** Reserves disk space, or releases it if {@code bytes} is negative. */
  void reserveDisk(long bytes) throws ErrnoException {
    ErrnoException.require(bytes <= freeDisk, ErrnoException.ENOSPC);
    freeDisk -= bytes;
  }

  /** Reserves heap for one node or journal step that stores this text. */
  void reserveHeap(String text) throws ErrnoException {
    ErrnoException.require(cost(text) <= freeHeap, ErrnoException.ENOSPC);
    freeHeap -= cost(text);
  }

  void releaseHeap(String text) {
    freeHeap = Math.min(MAX_HEAP, freeHeap + cost(text));
  }

  private static long cost(String text) {
    return HEAP_PER_NODE + 2L * text.length();
  }

  @Override
  public void close() throws IOException {
    if (scratch != null) {
      scratch.close();
    }
  }
}
