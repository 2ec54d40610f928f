package aegis.cli.grants;

import java.nio.file.Path;
import java.util.Optional;

/** The folder that {@code ~} stands for, by its real path. */
record UserHome(Path path) {
  static UserHome current() {
    String variable = System.getenv("HOME");
    Path named =
        Path.of(
            variable == null || variable.isEmpty() ? System.getProperty("user.home") : variable);
    return new UserHome(GrantedFiles.realOf(named).orElse(named.toAbsolutePath()));
  }

  /** Returns the rest of a path that lies inside the home. */
  Optional<String> relative(Path other) {
    return other.startsWith(path) && !other.equals(path)
        ? Optional.of(path.relativize(other).toString())
        : Optional.empty();
  }
}
