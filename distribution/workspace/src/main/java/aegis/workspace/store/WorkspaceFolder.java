package aegis.workspace.store;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Where one workspace is stored. The manual's page on workspaces describes the layout. */
public record WorkspaceFolder(String name, Path path) {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}");
  private static final String PREFIX = "workspace-";

  /** Throws {@link ConfigException} if the name is malformed. The folder need not exist. */
  public static WorkspaceFolder in(Path privateFolder, String name) {
    return new WorkspaceFolder(name, privateFolder.resolve(PREFIX + checked("workspace", name)));
  }

  /** Returns the workspaces that exist, by name. */
  public static List<WorkspaceFolder> allIn(Path privateFolder) throws IOException {
    try (Stream<Path> entries = Files.list(privateFolder)) {
      return entries
          .map(entry -> entry.toFile().getName())
          .filter(
              name ->
                  name.startsWith(PREFIX)
                      && NAME.matcher(name.substring(PREFIX.length())).matches())
          .sorted()
          .map(name -> in(privateFolder, name.substring(PREFIX.length())))
          .toList();
    }
  }

  /** Returns the name of a workspace or a snapshot, or throws {@link ConfigException}. */
  public static String checked(String kind, String name) {
    if (!NAME.matcher(name).matches()) {
      String shown = name.length() > 80 ? name.substring(0, 80) + "..." : name;
      throw new ConfigException(
          "\"%s\" cannot be a %s's name. Use up to 64 letters, digits and _.-, with no dot or dash first"
              .formatted(shown, kind));
    }
    return name;
  }

  public boolean exists() {
    return Files.isDirectory(path);
  }

  /** Returns the error for a workspace that does not exist. */
  public ConfigException missing() {
    return new ConfigException(
        "there is no workspace \"" + name + "\". Create it, or see: aegis workspace list");
  }

  Path record() {
    return path.resolve("workspace.json");
  }

  public Path files() {
    return path.resolve("files");
  }

  /** Returns the tags of the snapshots, sorted. */
  public List<String> snapshots() {
    String[] names = path.resolve("snapshots").toFile().list();
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }

  Path snapshot(String tag) {
    return path.resolve("snapshots").resolve(checked("snapshot", tag));
  }
}
