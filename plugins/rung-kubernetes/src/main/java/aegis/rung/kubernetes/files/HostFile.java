package aegis.rung.kubernetes.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import aegis.linux.PinnedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A file of the host at one moment. Two are equal unless the file has changed between them. */
record HostFile(FileEntry entry, long inode, long size) {
  private static final int TYPE = 0170000;
  private static final Map<Integer, Message.Kind> KINDS =
      Map.of(
          0040000, Message.Kind.FOLDER, 0100000, Message.Kind.REGULAR, 0120000, Message.Kind.LINK);

  /** Does something to a file, by a name that no link in the folders above it can redirect. */
  interface Action<T> {
    T on(Path place) throws IOException;
  }

  static <T> T inParent(Path path, Action<T> action) throws IOException {
    try (PinnedFile parent = PinnedFile.at(requireNonNull(path.getParent()).toString())) {
      return action.on(parent.path().resolve(requireNonNull(path.getFileName())));
    }
  }

  /**
   * Examines a path by another name for it, and follows no link. Returns nothing if it is missing,
   * or is a socket, a FIFO or a device.
   */
  static Optional<HostFile> examine(Path path, Path place) throws IOException {
    try {
      Map<String, Object> file =
          Files.readAttributes(place, "unix:mode,ino,size,lastModifiedTime", NOFOLLOW_LINKS);
      int mode = (Integer) requireNonNull(file.get("mode"));
      Message.Kind kind = KINDS.get(mode & TYPE);
      if (kind == null) {
        return Optional.empty();
      }
      String target =
          kind == Message.Kind.LINK ? spelling(Files.readSymbolicLink(place), path) : "";
      Instant modified = ((FileTime) requireNonNull(file.get("lastModifiedTime"))).toInstant();
      return Optional.of(
          new HostFile(
              new FileEntry(kind, path, mode & FileEntry.PERMISSIONS, modified, target),
              (Long) requireNonNull(file.get("ino")),
              kind == Message.Kind.REGULAR ? (Long) requireNonNull(file.get("size")) : 0));
    } catch (NoSuchFileException gone) {
      return Optional.empty();
    }
  }

  /** Returns a name as text, unless that would change it. */
  static String spelling(Path name, Path owner) throws IOException {
    if (name.toString().indexOf('\uFFFD') >= 0) {
      throw new IOException(
          owner + " has a name or a target that is not UTF-8. Rename it, or hide it");
    }
    return name.toString();
  }
}
