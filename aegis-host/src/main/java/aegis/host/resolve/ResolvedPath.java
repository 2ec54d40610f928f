package aegis.host.resolve;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A path with all its symbolic links resolved.
 *
 * @param real the file, with no link in its path
 * @param links each link on the way, by its own real path, with its target as written
 */
record ResolvedPath(Path real, Map<Path, String> links, BasicFileAttributes attributes) {
  private static final Path ROOT = Path.of("/");

  /** As the kernel's MAXSYMLINKS. */
  private static final int MAX_LINKS = 40;

  /**
   * Walks an absolute path as the kernel does, and keeps the links, which {@link Path#toRealPath}
   * does not report.
   */
  static ResolvedPath to(Path path) throws IOException {
    return walk(ROOT, path, false);
  }

  /** Walks as far as the path exists. The result is the folder that lacks the next name. */
  static ResolvedPath towards(Path path) throws IOException {
    return walk(ROOT, path, true);
  }

  private static ResolvedPath walk(Path root, Path path, boolean asFarAsItGoes) throws IOException {
    Map<Path, String> links = new LinkedHashMap<>();
    Deque<Path> ahead = new ArrayDeque<>();
    for (int i = root.getNameCount(); i < path.getNameCount(); i++) {
      ahead.add(path.getName(i));
    }
    Path here = root;
    int followed = 0;
    while (!ahead.isEmpty()) {
      Path next = here.resolve(ahead.pop()).normalize();
      if (asFarAsItGoes && !Files.exists(next, LinkOption.NOFOLLOW_LINKS)) {
        break;
      }
      if (!attributesOf(next).isSymbolicLink()) {
        here = next;
        continue;
      }
      if (++followed > MAX_LINKS) {
        throw new FileSystemException(path.toString(), null, "its links form a loop");
      }
      Path target = Files.readSymbolicLink(next);
      links.put(next, target.toString());
      for (int i = target.getNameCount() - 1; i >= 0; i--) {
        ahead.push(target.getName(i));
      }
      here = target.isAbsolute() ? root : here;
    }
    return new ResolvedPath(here, links, attributesOf(here));
  }

  static Optional<ResolvedPath> ifAny(Path path) {
    return ifAny(ROOT, path);
  }

  /** Resolves a path below {@code root}, where links with absolute targets start again. */
  static Optional<ResolvedPath> ifAny(Path root, Path path) {
    try {
      return Optional.of(walk(root, path, false));
    } catch (IOException unreachable) {
      return Optional.empty();
    }
  }

  private static BasicFileAttributes attributesOf(Path path) throws IOException {
    return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
  }

  boolean isDirectory() {
    return attributes.isDirectory();
  }
}
