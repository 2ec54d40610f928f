package aegis.host.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells when a file has been replaced. A sandbox has the inodes and mounts that existed when it was
 * made, and a mount that hides a file goes when that file does.
 */
public final class FileIdentities {
  private final List<Path> shown = new ArrayList<>();
  private final List<String> hidden;
  private final Path workingDirectory;

  /** How a mount point in each granted folder begins, in the table of mounts. */
  private final List<String> mountPrefixes = new ArrayList<>();

  /** Lists what a sandbox with this spec depends on, and reads nothing yet. */
  public FileIdentities(SandboxSpec spec) {
    for (FileGrant file : spec.files()) {
      // System folders are never replaced, but single system files are.
      if (!file.isSystem() || !file.isDirectory()) {
        shown.add(Path.of(file.path()));
      }
      if (!file.isSystem() && file.isDirectory()) {
        mountPrefixes.add(file.path().equals("/") ? " /" : " " + escaped(file.path()) + "/");
      }
    }
    hidden = spec.hidden();
    workingDirectory = Path.of(spec.workingDirectory());
  }

  private static String escaped(String path) {
    return path.replace("\\", "\\134")
        .replace(" ", "\\040")
        .replace("\t", "\\011")
        .replace("\n", "\\012");
  }

  /** Returns a value that changes when a sandbox that waits has become stale. */
  public List<Object> read() {
    List<Object> keys = new ArrayList<>();
    for (Path path : shown) {
      keys.add(key(path, new Object()));
    }
    // No mount keeps a replaced hidden file alive, so its inode's number may be used again.
    for (String path : hidden) {
      keys.add(keyAndTime(path));
    }
    // The sandbox has entered its working directory, which may lie deep inside a grant.
    keys.add(key(workingDirectory, "missing"));
    if (!mountPrefixes.isEmpty()) {
      keys.add(mountsInGrants());
    }
    return keys;
  }

  private Object mountsInGrants() {
    try (InputStream table = new FileInputStream("/proc/self/mountinfo")) {
      return new String(table.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> mountPrefixes.stream().anyMatch(line::contains))
          .toList();
    } catch (IOException unknown) {
      return new Object();
    }
  }

  /** Returns a value that changes when one of the hidden paths is replaced or removed. */
  public static List<Object> ofHidden(SandboxSpec spec) {
    return spec.hidden().stream().map(path -> key(Path.of(path), new Object())).toList();
  }

  private static Object key(Path path, Object ifMissing) {
    try {
      return Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS).fileKey();
    } catch (IOException missing) {
      return ifMissing;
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
