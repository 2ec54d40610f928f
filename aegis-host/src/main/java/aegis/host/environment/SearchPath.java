package aegis.host.environment;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The folders of a {@code PATH}. */
public record SearchPath(List<Path> folders) {
  /**
   * Returns the host's own. Relative entries are dropped, since they depend on the working
   * directory.
   */
  public static SearchPath ofHost() {
    return of(System.getenv("PATH"));
  }

  /** Returns that of a process whose variable has this value, or is unset. */
  public static SearchPath of(@Nullable String variable) {
    return parse(Objects.requireNonNullElse(variable, "/usr/local/bin:/usr/bin:/bin"));
  }

  public static SearchPath parse(String path) {
    return new SearchPath(
        Arrays.stream(path.split(":", -1)).filter(p -> p.startsWith("/")).map(Path::of).toList());
  }

  /** Returns every program of this name, in order. */
  public List<Path> find(String name) {
    return folders.stream().map(f -> f.resolve(name)).filter(SearchPath::isProgram).toList();
  }

  public static boolean isProgram(Path path) {
    return Files.isExecutable(path) && Files.isRegularFile(path);
  }

  @Override
  public String toString() {
    return folders.stream().map(Path::toString).distinct().collect(Collectors.joining(":"));
  }
}
