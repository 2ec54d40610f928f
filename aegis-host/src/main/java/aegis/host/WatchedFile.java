package aegis.host;

import aegis.host.plugin.FileStamps;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/** Detects changes to a file, and tells a write in place from a replacement by another file. */
final class WatchedFile {
  enum Change {
    NONE,
    WRITTEN,
    REPLACED
  }

  private final Path path;
  private String stamp = "";
  private @Nullable Object identity;

  /** Held open, so that no later file can be given the same inode number. */
  private InputStream pin = InputStream.nullInputStream();

  WatchedFile(Path path) {
    this.path = path;
  }

  Path path() {
    return path;
  }

  /** Returns what has happened since the last call. */
  Change look() {
    String now = FileStamps.of(path);
    if (now.equals(stamp)) {
      return Change.NONE;
    }
    stamp = now;
    Object before = identity;
    try (InputStream old = pin) {
      identity = null;
      BasicFileAttributes found = Files.readAttributes(path, BasicFileAttributes.class);
      if (found.isRegularFile()) {
        pin = Files.newInputStream(path);
        identity = found.fileKey();
      }
    } catch (IOException unreadable) {
      // Reading the file reports that.
    }
    return identity != null && identity.equals(before) ? Change.WRITTEN : Change.REPLACED;
  }

  void close() {
    try {
      pin.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
