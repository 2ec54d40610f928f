package aegis.host.environment;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;

/**
 * The folder that holds the audit log and the cache.
 *
 * @param privateFolder the real path of a folder in it that no tool may see
 */
public record StateFolder(Path root, Path cache, Path audit, Path privateFolder) {
  private static final String FIX = ". Set AEGIS_STATE to a folder of your own";

  /** Returns the folder that the environment names. */
  public static Path byDefault() {
    return variable("AEGIS_STATE")
        .or(() -> variable("XDG_STATE_HOME").filter(Path::isAbsolute).map(p -> p.resolve("aegis")))
        .orElseGet(
            () ->
                variable("HOME")
                    .orElse(Path.of(System.getProperty("user.home")))
                    .resolve(".local/state/aegis"));
  }

  /** Returns where a state folder keeps this user's images. The folder may not exist. */
  public static Path imagesIn(Path root) {
    try {
      return root.toAbsolutePath().resolve("images-".concat(user().toString()));
    } catch (IOException e) {
      throw new ConfigException("this user's id is unknown (" + e + "). Mount /proc", e);
    }
  }

  /** Returns the path in an environment variable, unless it is unset or empty. */
  public static Optional<Path> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(v -> !v.isEmpty()).map(Path::of);
  }

  private static Object user() throws IOException {
    return Files.getAttribute(Path.of("/proc/self"), "unix:uid");
  }

  /**
   * Creates a folder as needed, and throws {@link ConfigException} if another user can write to it.
   */
  public static void makePrivate(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(folder);
    if (!Files.getAttribute(folder, "unix:uid").equals(user())
        || mode.contains(PosixFilePermission.GROUP_WRITE)
        || mode.contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new ConfigException("another user can write to " + folder + ". Remove that folder");
    }
  }

  /** Creates the folder as needed. Programs run from the cache, so no one else may write there. */
  public static StateFolder open(Path root) {
    try {
      Path whole = root.toAbsolutePath();
      String user = user().toString();
      Path cache = whole.resolve("cache-".concat(user));
      makePrivate(cache);
      Path closed = whole.resolve("private-".concat(user));
      makePrivate(closed);
      return new StateFolder(
          whole, cache.toRealPath(), whole.resolve("audit-".concat(user)), closed.toRealPath());
    } catch (AccessDeniedException e) {
      throw new ConfigException("this user may not write to the state folder " + root + FIX, e);
    } catch (IOException e) {
      throw new ConfigException(
          "the state folder " + root + " cannot be made (" + e + ")" + FIX, e);
    }
  }
}
