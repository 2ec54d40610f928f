package aegis.workspace.review;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The files that the user's own programs run or obey without being asked to. */
public final class AutoRunPaths {
  /** Relative to a project's folder, or to the user's home. */
  public static final List<String> NAMES =
      List.of(
          ".git/hooks",
          ".git/config",
          ".git/modules",
          ".husky",
          ".githooks",
          ".pre-commit-config.yaml",
          ".envrc",
          ".vscode",
          ".idea",
          ".devcontainer",
          ".mcp.json",
          ".bashrc",
          ".bash_profile",
          ".profile",
          ".zshrc",
          ".gitconfig",
          ".ssh",
          ".config/autostart",
          ".config/systemd",
          ".local/bin");

  /** These point git at other hooks, or are run by CI, a build tool's launcher or Aegis itself. */
  private static final Pattern OTHERS =
      Pattern.compile(
          "(?s).*/(\\.git|\\.git/(commondir|config\\.worktree)|\\.github/workflows/.*|\\.gitlab-ci\\.yml"
              + "|\\.mvn/.*|\\.cargo/config(\\.toml)?|\\.npmrc|aegis\\.yaml)");

  private AutoRunPaths() {}

  /**
   * Tells whether a file's absolute path is one of those, lies in one, or is a link on the way to
   * one.
   */
  public static boolean contains(String path, boolean isLink) {
    String folded = path.toLowerCase(Locale.ROOT);
    if (isLink && folded.matches("(?s).*/\\.(config|local|github|mvn|cargo)")) {
      return true;
    }
    return NAMES.stream().anyMatch(name -> (folded + "/").contains("/" + name + "/"))
        || OTHERS.matcher(folded).matches();
  }
}
