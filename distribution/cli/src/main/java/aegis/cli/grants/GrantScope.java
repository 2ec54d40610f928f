package aegis.cli.grants;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Widens a denied file to the folder that a program uses as a whole: a package cache, an
 * installation or a project. A program stops at the first file that it lacks, so proposing single
 * files of such a folder would take one run for each.
 */
final class GrantScope {
  private static final Pattern IN_HOME =
      Pattern.compile(
          "(\\.m2/(repository|wrapper)|\\.gradle/[^/]+|\\.cargo/(registry|git|bin)|\\.rustup|\\.pyenv"
              + "|\\.npm/[^/]+|\\.nvm/versions/node/[^/]+|\\.sdkman/candidates/[^/]+/[^/]+|go/pkg/mod"
              + "|\\.(cache|config|local/(share|state|lib))/[^/]+)(/.*)?");

  /** The file that marks a project, and the programs that read the whole project with it. */
  private static final Map<String, String> PROJECT_FILES =
      Map.of(
          "pom.xml", "mvnw?",
          "package.json", "np[mx](-cli\\.js)?|yarn|pnpm",
          "Cargo.toml", "cargo",
          "go.mod", "go",
          "Makefile", "g?make",
          "CMakeLists.txt", "cmake",
          "build.gradle", "gradlew?",
          "build.gradle.kts", "gradlew?",
          "pyproject.toml", "pip[\\d.]*|_?pytest(-3)?|uv|poetry",
          ".git", "git");

  private final UserHome home;
  private final Path cwd;
  private final List<String> programs;

  /** Takes the file names of the programs that the tool ran or read. */
  GrantScope(UserHome home, Path cwd, List<String> programs) {
    this.home = home;
    this.cwd = cwd;
    this.programs = programs;
  }

  Path ofRead(Path path) {
    return cacheAround(path)
        .or(() -> projectOf(path))
        .or(() -> outermost(path, "node_modules"))
        .or(() -> installationAround(path))
        .orElse(path);
  }

  Path ofWrite(Path path) {
    return cacheAround(path).or(() -> outermost(path, ".git")).orElse(path);
  }

  private Optional<Path> cacheAround(Path path) {
    return home.relative(path)
        .filter(unused -> !path.startsWith(cwd) || home.path().startsWith(cwd))
        .map(IN_HOME::matcher)
        .filter(Matcher::matches)
        .map(match -> home.path().resolve(match.group(1)));
  }

  private Optional<Path> projectOf(Path path) {
    for (Path file = path; file.getParent() != null; file = file.getParent()) {
      String readers = PROJECT_FILES.get(String.valueOf(file.getFileName()));
      Path folder = file.getParent();
      if (readers != null && programs.stream().anyMatch(name -> name.matches(readers))) {
        return Optional.of(home.path().startsWith(folder) ? file : folder);
      }
    }
    return Optional.empty();
  }

  private static Optional<Path> outermost(Path path, String name) {
    Optional<Path> found = Optional.empty();
    for (Path outer = path; outer != null; outer = outer.getParent()) {
      found = outer.endsWith(name) ? Optional.of(outer) : found;
    }
    return found;
  }

  /** An installation, or a virtual environment, has the folders bin and lib. */
  private Optional<Path> installationAround(Path path) {
    for (Path outer = path.getParent(); outer != null; outer = outer.getParent()) {
      if (home.path().startsWith(outer) || cwd.startsWith(outer) || outer.getNameCount() < 2) {
        break;
      }
      if (Files.isDirectory(outer.resolve("bin")) && Files.isDirectory(outer.resolve("lib"))) {
        return outer.endsWith(".local") ? Optional.empty() : Optional.of(outer);
      }
    }
    return Optional.empty();
  }
}
