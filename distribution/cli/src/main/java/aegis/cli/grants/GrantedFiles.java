package aegis.cli.grants;

import aegis.host.ToolReport;
import aegis.spi.FileGrant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Answers what one tool may do with a real path of the host. */
final class GrantedFiles {
  private final Map<Path, FileGrant> grants = new HashMap<>();
  private final List<Path> hidden;

  GrantedFiles(ToolReport report) {
    report.files().forEach(file -> grants.put(Path.of(file.path()), file));
    hidden = report.tool().hidden().stream().flatMap(path -> realOf(path).stream()).toList();
  }

  /** Returns the path with no link in it, or nothing if this user cannot find it. */
  static Optional<Path> realOf(Path path) {
    try {
      return Optional.of(path.toRealPath());
    } catch (IOException missing) {
      return Optional.empty();
    }
  }

  Optional<FileGrant> innermost(Path real) {
    for (Path outer = real; outer != null; outer = outer.getParent()) {
      if (grants.containsKey(outer)) {
        return Optional.of(grants.get(outer));
      }
    }
    return Optional.empty();
  }

  boolean isHidden(Path real) {
    return hidden.stream().anyMatch(real::startsWith);
  }

  boolean mayWrite(Path real) {
    return !isHidden(real) && innermost(real).filter(FileGrant::isWritable).isPresent();
  }

  boolean hasGrantInside(Path folder) {
    return grants.keySet().stream().anyMatch(path -> path.startsWith(folder));
  }
}
