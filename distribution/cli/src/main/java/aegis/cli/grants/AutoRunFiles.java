package aegis.cli.grants;

import aegis.host.ToolReport;
import aegis.spi.FileGrant;
import aegis.workspace.review.AutoRunPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the files in a write grant that the user's own programs will later run, unconfined. */
public final class AutoRunFiles {
  private static final int MAX_TOOL_NAMES = 5;

  private AutoRunFiles() {}

  /** Returns one sentence for each set of such files, with the config line that protects them. */
  public static List<String> warnings(List<ToolReport> reports) {
    Map<List<Path>, List<ToolReport>> writers = new LinkedHashMap<>();
    for (ToolReport report : reports) {
      GrantedFiles granted = new GrantedFiles(report);
      List<Path> exposed =
          report.files().stream()
              .filter(FileGrant::isWritable)
              // What is staged is reviewed before it can run.
              .filter(grant -> !isStaged(report, grant.path()))
              .flatMap(grant -> in(Path.of(grant.path())).stream())
              .filter(granted::mayWrite)
              .distinct()
              .toList();
      if (!exposed.isEmpty()) {
        writers.computeIfAbsent(exposed, unused -> new ArrayList<>()).add(report);
      }
    }
    return writers.entrySet().stream()
        .map(each -> warning(each.getKey(), each.getValue()))
        .toList();
  }

  /** Tells whether a real path lies in one of a tool's staged folders. */
  public static boolean isStaged(ToolReport report, String path) {
    return report.tool().workspace().staged().stream()
        .flatMap(folder -> GrantedFiles.realOf(folder).stream())
        .anyMatch(Path.of(path)::startsWith);
  }

  /** Returns the real paths of those that lie in a folder, or that are this file. */
  static List<Path> in(Path granted) {
    List<Path> found = new ArrayList<>();
    for (String name : AutoRunPaths.NAMES) {
      Path relative = Path.of(name);
      for (int depth = 0; depth <= relative.getNameCount(); depth++) {
        if (depth == 0 || granted.endsWith(relative.subpath(0, depth))) {
          Path rest =
              depth == relative.getNameCount()
                  ? Path.of("")
                  : relative.subpath(depth, relative.getNameCount());
          GrantedFiles.realOf(granted.resolve(rest)).ifPresent(found::add);
        }
      }
    }
    // A missing folder of hooks could be made, and a file called .git says where the hooks are.
    Path git = granted.resolve(".git");
    if (Files.exists(git) && !Files.exists(git.resolve("hooks"))) {
      found.removeIf(path -> path.startsWith(git));
      GrantedFiles.realOf(git).ifPresent(found::add);
    }
    return found;
  }

  private static String warning(List<Path> files, List<ToolReport> writers) {
    Path base = writers.get(0).tool().directory();
    Path start = GrantedFiles.realOf(base).orElse(base);
    List<String> names =
        files.stream()
            .map(file -> file.startsWith(start) ? start.relativize(file) : file)
            .map(Path::toString)
            .toList();
    String tools =
        writers.stream()
            .limit(MAX_TOOL_NAMES)
            .map(report -> report.tool().name())
            .collect(Collectors.joining(", "));
    String more =
        writers.size() > MAX_TOOL_NAMES
            ? " and " + (writers.size() - MAX_TOOL_NAMES) + " more"
            : "";
    String git =
        files.stream().anyMatch(file -> file.endsWith(".git/hooks"))
            ? "\n"
                + "  A tool can also point git at hooks elsewhere. If it need not commit, put all"
                + " of .git there"
            : "";
    return "%s%s can change files that later run unconfined. To protect them, add:\n  read: %s%s"
        .formatted(tools, more, Quoting.listForConfig(names), git);
  }
}
