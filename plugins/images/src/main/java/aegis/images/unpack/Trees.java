package aegis.images.unpack;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** Operations on unpacked files. None follows a link. */
public final class Trees {
  private Trees() {}

  /** The path must not be a link. */
  static void setMode(Path path, int mode) throws IOException {
    Files.setAttribute(path, "unix:mode", mode);
  }

  static Optional<BasicFileAttributes> examine(Path path) throws IOException {
    try {
      return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    }
  }

  /** Removes a file or a tree, whatever its modes, if it is there. */
  public static void remove(Path path) throws IOException {
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      setMode(path, 0700);
      empty(path);
    }
    Files.deleteIfExists(path);
  }

  /** Removes all that is in a folder, which must be open to its owner. */
  public static void empty(Path folder) throws IOException {
    // Each inner folder is closed before the next is opened, so depth costs no descriptors.
    Deque<Path> folders = new ArrayDeque<>(List.of(folder));
    while (!folders.isEmpty()) {
      Path current = folders.element();
      int before = folders.size();
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(current)) {
        for (Path entry : entries) {
          if (Files.isDirectory(entry, NOFOLLOW_LINKS)) {
            setMode(entry, 0700);
            folders.push(entry);
          } else {
            Files.delete(entry);
          }
        }
      }
      if (folders.size() == before && !folders.pop().equals(folder)) {
        Files.delete(current);
      }
    }
  }
}
