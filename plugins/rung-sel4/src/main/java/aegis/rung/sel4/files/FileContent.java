package aegis.rung.sel4.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The content of a regular file. Reads use the host's file until the first write, which makes a
 * private copy.
 */
public final class FileContent {
  private final StagingStore store;
  private final @Nullable HostFile origin;
  private @Nullable Path copy;
  private @Nullable FileChannel channel;
  private long size;
  private int openCount;
  private boolean removed;
  private boolean onlyAppended = true;

  FileContent(StagingStore store, @Nullable HostFile origin) {
    this.store = store;
    this.origin = origin;
    size = origin == null ? 0 : origin.size();
  }

  public long size() {
    return size;
  }

  /** Must be called before reading or writing, and be paired with {@link #close}. */
  public void open() throws IOException {
    if (openCount == 0 && copy != null) {
      channel = FileChannel.open(copy, StandardOpenOption.READ, StandardOpenOption.WRITE);
    } else if (openCount == 0 && origin != null) {
      channel = origin.open();
    }
    openCount++;
  }

  public void close() throws IOException {
    if (--openCount == 0 && channel != null) {
      channel.close();
      channel = null;
    }
    deleteCopyIfUnused();
  }

  public byte[] read(long offset, int max) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(max, size - offset)));
    while (bytes.hasRemaining()) {
      if (requireNonNull(channel).read(bytes, offset + bytes.position()) < 0) {
        return Arrays.copyOf(bytes.array(), bytes.position());
      }
    }
    return bytes.array();
  }

  public void write(long offset, byte[] bytes, boolean appending) throws IOException {
    ErrnoException.require(offset <= Long.MAX_VALUE - bytes.length, ErrnoException.EINVAL);
    if (bytes.length > 0) {
      boolean atTheEnd = appending && offset == size;
      FileChannel copyChannel = resizeCopy(Math.max(size, offset + bytes.length));
      onlyAppended &= atTheEnd;
      for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
        copyChannel.write(left, offset + left.position());
      }
    }
  }

  void truncate(long newSize) throws IOException {
    open();
    try {
      FileChannel copyChannel = resizeCopy(newSize).truncate(newSize);
      onlyAppended = false;
      if (copyChannel.size() < newSize) {
        copyChannel.write(ByteBuffer.allocate(1), newSize - 1);
      }
    } finally {
      close();
    }
  }

  /** Reserves disk space for the new size, and creates the private copy if there is none yet. */
  private FileChannel resizeCopy(long newSize) throws IOException {
    store.reserveDisk(copy == null ? newSize : newSize - size);
    if (copy == null) {
      Path name = store.newFile();
      FileChannel copyChannel =
          FileChannel.open(
              name,
              StandardOpenOption.CREATE_NEW,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE);
      try {
        if (channel != null) {
          transfer(channel, 0, Math.min(size, newSize), copyChannel);
          channel.close();
        }
      } catch (IOException e) {
        copyChannel.close();
        throw e;
      }
      copy = name;
      channel = copyChannel;
    }
    size = newSize;
    return requireNonNull(channel);
  }

  private static void transfer(FileChannel from, long start, long end, FileChannel to)
      throws IOException {
    for (long offset = start, moved = 1; offset < end && moved > 0; offset += moved) {
      moved = from.transferTo(offset, end - offset, to);
    }
  }

  /** Called when the file is unlinked. */
  void remove() throws IOException {
    removed = true;
    deleteCopyIfUnused();
  }

  private void deleteCopyIfUnused() throws IOException {
    if (removed && openCount == 0 && copy != null) {
      Files.delete(copy);
      copy = null;
      store.reserveDisk(-size);
    }
  }

  boolean isChanged() {
    return copy != null && !removed;
  }

  /** Returns whether the tool only appended, so that data appended by others can be kept. */
  boolean isOnlyAppended() {
    return onlyAppended && isChanged();
  }

  /**
   * Writes the changes to a host file, which must be open for appending if {@link #isOnlyAppended}.
   */
  void applyTo(FileChannel target) throws IOException {
    if (!isChanged()) {
      return;
    }
    try (FileChannel copyChannel = FileChannel.open(requireNonNull(copy))) {
      transfer(copyChannel, onlyAppended && origin != null ? origin.size() : 0, size, target);
    }
    if (!onlyAppended) {
      target.truncate(size);
    }
  }
}
