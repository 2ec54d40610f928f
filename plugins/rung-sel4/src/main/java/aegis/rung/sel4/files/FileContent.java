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
 * A regular file's bytes: the host's own until the first change, and from then on a private copy.
 */
public final class FileContent {
  private final StagingStore store;
  private final @Nullable HostFile origin;
  private @Nullable Path copy;
  private @Nullable FileChannel channel;
  private long size;
  private int users;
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

  /** Each use lies between this and {@link #close}. */
  public void open() throws IOException {
    if (users == 0 && copy != null) {
      channel = FileChannel.open(copy, StandardOpenOption.READ, StandardOpenOption.WRITE);
    } else if (users == 0 && origin != null) {
      channel = origin.open();
    }
    users++;
  }

  public void close() throws IOException {
    if (--users == 0 && channel != null) {
      channel.close();
      channel = null;
    }
    dropIfUnused();
  }

  public byte[] read(long at, int most) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(most, size - at)));
    while (bytes.hasRemaining()) {
      if (requireNonNull(channel).read(bytes, at + bytes.position()) < 0) {
        return Arrays.copyOf(bytes.array(), bytes.position());
      }
    }
    return bytes.array();
  }

  public void write(long at, byte[] bytes, boolean appending) throws IOException {
    ErrnoException.require(at <= Long.MAX_VALUE - bytes.length, ErrnoException.EINVAL);
    if (bytes.length > 0) {
      boolean atTheEnd = appending && at == size;
      FileChannel own = resized(Math.max(size, at + bytes.length));
      onlyAppended &= atTheEnd;
      for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
        own.write(left, at + left.position());
      }
    }
  }

  void truncate(long wanted) throws IOException {
    open();
    try {
      FileChannel own = resized(wanted).truncate(wanted);
      onlyAppended = false;
      if (own.size() < wanted) {
        own.write(ByteBuffer.allocate(1), wanted - 1);
      }
    } finally {
      close();
    }
  }

  /** Makes room for the new size, and the copy if there is none. */
  private FileChannel resized(long wanted) throws IOException {
    store.takeDisk(copy == null ? wanted : wanted - size);
    if (copy == null) {
      Path name = store.newFile();
      FileChannel own =
          FileChannel.open(
              name,
              StandardOpenOption.CREATE_NEW,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE);
      try {
        if (channel != null) {
          transfer(channel, 0, Math.min(size, wanted), own);
          channel.close();
        }
      } catch (IOException e) {
        own.close();
        throw e;
      }
      copy = name;
      channel = own;
    }
    size = wanted;
    return requireNonNull(channel);
  }

  private static void transfer(FileChannel from, long start, long end, FileChannel to)
      throws IOException {
    for (long at = start, moved = 1; at < end && moved > 0; at += moved) {
      moved = from.transferTo(at, end - at, to);
    }
  }

  /** Called when the file has lost its name. */
  void remove() throws IOException {
    removed = true;
    dropIfUnused();
  }

  private void dropIfUnused() throws IOException {
    if (removed && users == 0 && copy != null) {
      Files.delete(copy);
      copy = null;
      store.takeDisk(-size);
    }
  }

  boolean isChanged() {
    return copy != null && !removed;
  }

  /** Tells whether the change can be added to whatever others have appended meanwhile. */
  boolean isOnlyAppended() {
    return onlyAppended && isChanged();
  }

  /** Makes a host's file like this one. It was opened to append if {@link #isOnlyAppended}. */
  void applyTo(FileChannel target) throws IOException {
    if (!isChanged()) {
      return;
    }
    try (FileChannel own = FileChannel.open(requireNonNull(copy))) {
      transfer(own, onlyAppended && origin != null ? origin.size() : 0, size, target);
    }
    if (!onlyAppended) {
      target.truncate(size);
    }
  }
}
