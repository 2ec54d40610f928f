package aegis.host.resolve;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the file system for one search, and remembers each folder and mode that the result depends
 * on. Checking those again is several times quicker than searching again.
 */
final class SearchedFiles {
  /** A folder that changes twice within so many milliseconds may keep its time. */
  private static final long TIME_RESOLUTION = 2000;

  private final Path root;
  private final long began = System.currentTimeMillis();
  private final Map<Path, PosixFileAttributes> known = new HashMap<>();
  private final Set<Path> missing = new HashSet<>();

  SearchedFiles(Path root) {
    this.root = root;
  }

  Path root() {
    return root;
  }

  /** As {@link SystemFiles#namesIn}. */
  List<String> namesIn(Path folder) {
    remember(folder);
    return SystemFiles.namesIn(folder);
  }

  /** As {@link ResolvedPath#ifAny(Path, Path)}. */
  Optional<ResolvedPath> resolve(Path path) {
    rememberAbove(path);
    Optional<ResolvedPath> found = ResolvedPath.ifAny(root, path);
    if (found.isPresent()) {
      rememberAbove(found.get().real());
      found.get().links().keySet().forEach(this::rememberAbove);
    }
    return found;
  }

  /** Reads a file's attributes, which {@link #dependOn} can then make a part of the result. */
  static PosixFileAttributes attributesOf(Path path) throws IOException {
    return Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
  }

  /** Remembers a file or folder that is no link, as it was read before anything in it. */
  void dependOn(Path path, PosixFileAttributes attributes) {
    known.putIfAbsent(path, attributes);
  }

  private void rememberAbove(Path path) {
    Path parent = path.getParent();
    if (parent != null && parent.startsWith(root)) {
      remember(parent);
    }
  }

  private void remember(Path folder) {
    if (!known.containsKey(folder) && !missing.contains(folder)) {
      rememberAbove(folder);
      try {
        known.put(folder, Files.readAttributes(folder, PosixFileAttributes.class));
      } catch (IOException absentOrClosed) {
        // If it appears, the folder above it changes.
        missing.add(folder);
      }
    }
  }

  /** Tells whether the search, which must have ended, would find the same now. */
  boolean areUnchanged() {
    try {
      for (Map.Entry<Path, PosixFileAttributes> file : known.entrySet()) {
        if (!isSame(
            file.getValue(), Files.readAttributes(file.getKey(), PosixFileAttributes.class))) {
          return false;
        }
      }
      return true;
    } catch (IOException gone) {
      return false;
    }
  }

  private boolean isSame(PosixFileAttributes then, PosixFileAttributes now) {
    return Objects.equals(then.fileKey(), now.fileKey())
        && then.permissions().equals(now.permissions())
        && (!then.isDirectory()
            || (then.lastModifiedTime().equals(now.lastModifiedTime())
                && Math.abs(began - then.lastModifiedTime().toMillis()) > TIME_RESOLUTION));
  }
}
