package aegis.linux;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;

/** A private folder in the cache that lasts as long as one sandbox. */
public record ScratchFolder(Path path) implements Closeable {
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  public static ScratchFolder in(Path cache) throws IOException {
    return new ScratchFolder(
        Files.createDirectory(
            cache.resolve(StaleResources.newName()),
            PosixFilePermissions.asFileAttribute(PRIVATE)));
  }

  /** Removes what dead hosts left. */
  public static void sweep(Path cache) {
    for (Path stale : StaleResources.in(cache)) {
      try {
        new ScratchFolder(stale).close();
      } catch (IOException removedByAnotherHost) {
        // Whatever stays is tried again at the next start.
      }
    }
  }

  /**
   * Removes the folder. A tool may have left modes that forbid that, and trees deeper than a path
   * can name, so each inner folder is moved up to the top before it is emptied.
   */
  @Override
  public void close() throws IOException {
    Deque<Path> folders = new ArrayDeque<>();
    empty(path, folders);
    while (!folders.isEmpty()) {
      Path folder = folders.pop();
      empty(folder, folders);
      Files.delete(folder);
    }
    Files.delete(path);
  }

  private void empty(Path folder, Deque<Path> folders) throws IOException {
    Files.setPosixFilePermissions(folder, PRIVATE);
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        if (!Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
          Files.delete(entry);
        } else if (folder.equals(path)) {
          folders.push(entry);
        } else {
          Files.setPosixFilePermissions(entry, PRIVATE);
          folders.push(Files.move(entry, path.resolve(StaleResources.newName())));
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
  }
}
