package aegis.rung.sel4.files;

import aegis.linux.ScratchFolder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What one tool's files cost the host: copies on its disk, and names in its heap. Both are bounded.
 */
final class StagingStore implements Closeable {
  private static final long MOST_HEAP = 64 << 20;
  private static final int HEAP_FOR_A_NODE = 400;

  private final Path cache;
  private @Nullable ScratchFolder scratch;
  private long disk;
  private long heap = MOST_HEAP;
  private long serial;

  StagingStore(Path cache, long disk) {
    this.cache = cache;
    this.disk = disk;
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

  /** Takes room on the disk, or gives it back if the number is negative. */
  void takeDisk(long bytes) throws ErrnoException {
    ErrnoException.require(bytes <= disk, ErrnoException.ENOSPC);
    disk -= bytes;
  }

  /** Takes room for one node or one recorded change, which holds this text. */
  void takeHeap(String text) throws ErrnoException {
    ErrnoException.require(cost(text) <= heap, ErrnoException.ENOSPC);
    heap -= cost(text);
  }

  void returnHeap(String text) {
    heap = Math.min(MOST_HEAP, heap + cost(text));
  }

  private static long cost(String text) {
    return HEAP_FOR_A_NODE + 2L * text.length();
  }

  @Override
  public void close() throws IOException {
    if (scratch != null) {
      scratch.close();
    }
  }
}
