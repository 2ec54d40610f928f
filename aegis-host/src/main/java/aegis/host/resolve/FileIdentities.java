package aegis.host.resolve;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tells when a file has been replaced. A sandbox has mounted the inodes that existed when it was
 * made, and a mount that hides a file goes when that file does.
 */
public final class FileIdentities {
  private FileIdentities() {}

  /** Returns a value that changes when a sandbox that waits has become stale. */
  public static List<Object> beforeStart(SandboxSpec spec) {
    // System folders are never replaced, but single system files are.
    Stream<Object> shown =
        spec.files().stream()
            .filter(file -> !file.isSystem() || !file.isDirectory())
            .map(FileGrant::path)
            .map(FileIdentities::key);
    // No mount keeps a replaced hidden file alive, so its inode's number may be used again.
    Stream<Object> hidden = spec.hidden().stream().map(FileIdentities::keyAndTime);
    // The sandbox has entered its working directory, which may lie deep inside a grant.
    Object folder = key(spec.workingDirectory());
    Stream<Object> entered =
        Files.exists(Path.of(spec.workingDirectory())) ? Stream.of(folder) : Stream.empty();
    return Stream.of(shown, hidden, entered).flatMap(keys -> keys).toList();
  }

  /** Returns a value that changes when one of the hidden paths is replaced or removed. */
  public static List<Object> ofHidden(SandboxSpec spec) {
    return spec.hidden().stream().map(FileIdentities::key).toList();
  }

  private static Object key(String path) {
    try {
      return Files.readAttributes(Path.of(path), BasicFileAttributes.class, NOFOLLOW_LINKS)
          .fileKey();
    } catch (IOException missing) {
      return new Object();
    }
  }

  private static Object keyAndTime(String path) {
    try {
      return Files.readAttributes(Path.of(path), "unix:fileKey,ctime", NOFOLLOW_LINKS);
    } catch (IOException missing) {
      return new Object();
    }
  }
}
