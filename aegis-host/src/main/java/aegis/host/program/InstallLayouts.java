package aegis.host.program;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Optional;

/** Knows how version managers and package managers lay out programs. It serves only hints. */
public final class InstallLayouts {
  private InstallLayouts() {}

  /** Guesses the folder that a program of pyenv, nvm, conda or npm needs in order to run. */
  public static Optional<Path> rootOf(Path program) {
    for (Path above = program; above != null; above = above.getParent()) {
      if (above.endsWith("node_modules")) {
        return Optional.of(above);
      }
    }
    Path folder = requireNonNull(program.getParent());
    if (!folder.endsWith("bin") && !folder.endsWith("shims")) {
      return Optional.empty();
    }
    Path prefix = requireNonNull(folder.getParent());
    boolean tooWide = prefix.getNameCount() == 0 || prefix.toString().equals(System.getenv("HOME"));
    return Optional.of(tooWide ? folder : prefix);
  }
}
