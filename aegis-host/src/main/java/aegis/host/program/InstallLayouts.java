package aegis.host.program;

import static java.util.Objects.requireNonNull;

import aegis.host.text.Tilde;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Knows how version managers and package managers lay out programs. It serves only hints. */
public final class InstallLayouts {
  private InstallLayouts() {}

  /**
   * Guesses the folders that a program of pyenv, nvm, conda, rustup or npm needs in order to run.
   */
  public static List<Path> foldersOf(Path program) {
    return Stream.concat(rootOf(program).stream(), companionsOf(program).stream()).toList();
  }

  /** Returns the folders that a program needs besides the one that it was installed in. */
  public static List<Path> companionsOf(Path program) {
    try {
      // rustup's cargo and rustc are links to rustup, which runs a toolchain from its own folder.
      if (!Files.isSameFile(program, program.resolveSibling("rustup"))) {
        return List.of();
      }
    } catch (IOException noRustup) {
      return List.of();
    }
    Path toolchains =
        Optional.ofNullable(System.getenv("RUSTUP_HOME"))
            .map(Path::of)
            .orElse(Path.of(Tilde.userHome(), ".rustup"));
    return Files.isDirectory(toolchains) ? List.of(toolchains.toAbsolutePath()) : List.of();
  }

  private static Optional<Path> rootOf(Path program) {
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
    boolean tooWide = prefix.getNameCount() == 0 || prefix.equals(Path.of(Tilde.userHome()));
    return Optional.of(tooWide ? folder : prefix);
  }
}
