package aegis.host.rung;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;

/** Where the host keeps what outlives it. */
public record StateFolder(Path root, Path cache) {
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

  /** Returns the path in an environment variable, unless it is unset or empty. */
  public static Optional<Path> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(v -> !v.isEmpty()).map(Path::of);
  }

  /** Creates the folder as needed. Programs run from the cache, so no one else may write there. */
  public static StateFolder open(Path root) {
    try {
      Path self = Path.of("/proc/self");
      Object user = Files.getAttribute(self, "unix:uid");
      Path cache = root.resolve("cache-" + user);
      Files.createDirectories(
          cache,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      Set<PosixFilePermission> mode = Files.getPosixFilePermissions(cache);
      if (!Files.getAttribute(cache, "unix:uid").equals(user)
          || mode.contains(PosixFilePermission.GROUP_WRITE)
          || mode.contains(PosixFilePermission.OTHERS_WRITE)) {
        throw new ConfigException("another user can write to " + cache + ". Remove that folder");
      }
      return new StateFolder(root.toAbsolutePath(), cache.toRealPath());
    } catch (AccessDeniedException e) {
      throw new ConfigException("this user may not write to the state folder " + root + FIX, e);
    } catch (IOException e) {
      throw new ConfigException(
          "the state folder " + root + " cannot be made (" + e + ")" + FIX, e);
    }
  }
}
