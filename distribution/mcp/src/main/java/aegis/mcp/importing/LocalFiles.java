package aegis.mcp.importing;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds a server's program and packages by looking at local files. It runs nothing.
 *
 * @param here where relative paths start
 * @param path the folders of {@code PATH}
 */
public record LocalFiles(Path here, Path home, List<Path> path) {
  private static final Pattern SYSTEM = Pattern.compile("/(usr|s?bin|lib\\w*)(/.*)?");
  private static final Pattern UNGRANTABLE = Pattern.compile("/|/(proc|sys|dev)(/.*)?");

  /** Returns the working folder, home and {@code PATH} of this process. */
  public static LocalFiles current() {
    return new LocalFiles(
        Path.of("").toAbsolutePath(),
        Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home"))),
        Stream.of(System.getenv().getOrDefault("PATH", "").split(":"))
            .filter(folder -> folder.startsWith("/"))
            .map(Path::of)
            .toList());
  }

  /** Returns the file or folder that an argument names, if it exists and can be granted. */
  Optional<Path> existing(String word) {
    if (word.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(resolve(word))
        .filter(file -> Files.isRegularFile(file) || Files.isDirectory(file))
        .filter(file -> !UNGRANTABLE.matcher(file.toString()).matches());
  }

  LocalFiles in(Path folder) {
    return new LocalFiles(folder, home, path);
  }

  /**
   * Returns the nearest folder, from this one up, that has a Python project and not the whole home.
   */
  Optional<Path> pythonProject(Path start) {
    for (Path folder = start;
        folder != null && !home.startsWith(folder);
        folder = folder.getParent()) {
      if (Files.exists(folder.resolve("pyproject.toml"))
          || Files.isDirectory(folder.resolve(".venv"))) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  Path resolve(String word) {
    boolean fromHome = word.equals("~") || word.startsWith("~/");
    return (fromHome ? Path.of(home + word.substring(1)) : here.resolve(word)).normalize();
  }

  Optional<Path> program(String word) {
    return word.contains("/")
        ? existing(word)
        : path.stream()
            .map(folder -> folder.resolve(word))
            .filter(Files::isRegularFile)
            .findFirst();
  }

  static boolean isSystem(Path file) {
    return SYSTEM.matcher(file.toString()).matches();
  }

  /**
   * Returns the fewest paths that a program or script needs to read: its packages, or its project.
   */
  List<Path> installation(Path file) {
    List<Path> found = new ArrayList<>();
    Path real = real(file);
    for (Path each : new LinkedHashSet<>(List.of(file, real))) {
      if (!isSystem(each)) {
        root(each).ifPresentOrElse(found::add, () -> found.add(each));
      }
    }
    return found.stream()
        .filter(
            one -> found.stream().noneMatch(other -> !one.equals(other) && one.startsWith(other)))
        .distinct()
        .toList();
  }

  private Optional<Path> root(Path file) {
    List<Path> ancestors = new ArrayList<>();
    for (Path folder = file.getParent(); folder != null; folder = folder.getParent()) {
      if (!home.startsWith(folder) && !folder.equals(home.resolve(".local"))) {
        ancestors.add(folder);
      }
    }
    return ancestors.stream()
        .filter(folder -> folder.endsWith("node_modules"))
        .reduce((inner, outer) -> outer)
        .or(
            () ->
                ancestors.stream()
                    .limit(3)
                    .filter(folder -> isProjectRoot(folder, file))
                    .findFirst());
  }

  private static boolean isProjectRoot(Path folder, Path file) {
    return Stream.of("package.json", "pyproject.toml").map(folder::resolve).anyMatch(Files::exists)
        || (folder.resolve("bin").equals(file.getParent())
            && Files.isDirectory(folder.resolve("lib")));
  }

  private static Path real(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      return file;
    }
  }

  /**
   * Returns the script that {@code npx} would run for a package, if it is installed already.
   *
   * @param wanted the name of one of its programs, or an empty string for the one that npx chooses
   */
  Optional<Path> npmScript(String spec, String wanted) {
    int at = spec.indexOf('@', 1);
    String name = at < 0 ? spec : spec.substring(0, at);
    String version = at < 0 ? "latest" : spec.substring(at + 1);
    List<Path> prefixes = new ArrayList<>(List.of(here));
    program("node").ifPresent(node -> prefixes.add(real(node).resolve("../../lib").normalize()));
    try (Stream<Path> cached = Files.list(home.resolve(".npm/_npx"))) {
      cached.sorted().forEach(prefixes::add);
    } catch (IOException neverUsed) {
      // npx has no cache here.
    }
    return prefixes.stream()
        .flatMap(
            prefix ->
                script(prefix.resolve("node_modules").resolve(name), version, wanted).stream())
        .findFirst()
        .or(
            () ->
                Optional.of(here.resolve("node_modules/.bin").resolve(name))
                    .filter(link -> at < 0 && wanted.isEmpty())
                    .map(LocalFiles::real)
                    .filter(LocalFiles::isNodeScript));
  }

  private static boolean isNodeScript(Path file) {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return file.toString().matches(".*\\.[cm]?js")
          || new String(in.readNBytes(100), UTF_8).matches("(?s)#![^\\n]*\\bnode\\b.*");
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static Optional<Path> script(Path folder, String version, String wanted) {
    try {
      JsonNode manifest = Json.parse(Files.readAllBytes(folder.resolve("package.json")));
      JsonNode bin = manifest.path("bin");
      boolean hasOne = bin.valueStream().distinct().count() == 1 && wanted.isEmpty();
      JsonNode only =
          bin.isTextual()
              ? bin
              : hasOne
                  ? bin.elements().next()
                  : bin.path(wanted.isEmpty() ? String.valueOf(folder.getFileName()) : wanted);
      return Optional.ofNullable(only.textValue())
          .filter(
              any -> version.equals("latest") || version.equals(manifest.path("version").asText()))
          .map(script -> folder.resolve(script).normalize())
          .filter(script -> script.startsWith(folder) && isNodeScript(script));
    } catch (IOException | InvalidPathException notInstalled) {
      return Optional.empty();
    }
  }
}
