package aegis.host.resolve;

import static java.util.Objects.requireNonNull;

import aegis.host.config.CommandException;
import aegis.host.config.Tool;
import aegis.host.environment.SearchPath;
import aegis.host.program.InstallLayouts;
import aegis.host.program.ProgramHeader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a tool's command will be found in its sandbox.
 *
 * @param file the command file on the host, or nothing if it is an image's
 * @param path the sandbox's {@code PATH}
 * @param hints what to tell the operator if the tool then fails
 */
record ProgramLocation(Optional<ResolvedPath> file, SearchPath path, List<String> hints) {
  static ProgramLocation locate(
      Tool tool, String name, FileView view, @Nullable String grantedPath) {
    return tool.image().isPresent()
        ? inImage(tool, name, view)
        : onHost(tool, name, view, grantedPath, SearchPath.ofHost());
  }

  /** The host cannot see into an image, so it leaves programs and interpreters to the rung. */
  private static ProgramLocation inImage(Tool tool, String name, FileView view) {
    boolean relative = name.indexOf('/') > 0;
    Optional<ResolvedPath> file =
        relative
            ? Optional.of(executable(tool, view, name, tool.directory().resolve(name)))
            : Optional.empty();
    return new ProgramLocation(file, SystemFiles.PATH, List.of());
  }

  /**
   * Finds the command as the caller's shell would, but prefers what the tool can see: a version
   * manager's shim does not work without the rest of its installation.
   */
  static ProgramLocation onHost(
      Tool tool, String name, FileView view, @Nullable String grantedPath, SearchPath hosts) {
    SearchPath outside = grantedPath == null ? hosts : SearchPath.parse(grantedPath);
    List<Path> folders = new ArrayList<>(outside.folders());
    if (grantedPath == null) {
      folders.removeIf(folder -> !isReachable(view, folder));
      folders.addAll(SystemFiles.PATH.folders());
    }

    List<String> hints = new ArrayList<>();
    Path file;
    if (name.contains("/")) {
      file = tool.directory().resolve(name);
    } else {
      Optional<Path> callers = outside.find(name).stream().findFirst();
      file =
          new SearchPath(folders)
              .find(name).stream()
                  .findFirst()
                  .or(() -> callers)
                  .orElseThrow(
                      () -> missing(tool, name + " is not on PATH. Install it, or give its path"));
      folders.add(requireNonNull(file.getParent()));
      if (callers.isPresent() && !realOf(callers.get()).equals(realOf(file))) {
        hints.add(
            "%s is %s in the sandbox, since %s is not visible there. %s"
                .formatted(name, file, callers.get(), grantFor(tool, callers.get())));
      }
    }
    ResolvedPath resolvedPath = executable(tool, view, name, file);
    SearchPath inside = new SearchPath(List.copyOf(folders));
    checkInterpreter(tool, view, resolvedPath.real(), inside, outside);
    if (!view.shows(resolvedPath.real())
        && InstallLayouts.rootOf(resolvedPath.real()).isPresent()) {
      hints.add(
          "%s lives outside the system's folders, and the tool sees only that one file. %s"
              .formatted(resolvedPath.real(), grantFor(tool, resolvedPath.real())));
    }
    return new ProgramLocation(Optional.of(resolvedPath), inside, List.copyOf(hints));
  }

  private static ResolvedPath executable(Tool tool, FileView view, String name, Path file) {
    String advice = name.contains(" ") ? "Give each argument as a word of its own" : "Check it";
    ResolvedPath resolvedPath =
        ResolvedPath.ifAny(file)
            .orElseThrow(
                () ->
                    missing(tool, name + " does not exist, or is closed to this user. " + advice));
    if (!SearchPath.isProgram(resolvedPath.real())) {
      String fix = resolvedPath.isDirectory() ? "Name a file" : "Allow it: chmod +x " + name;
      throw new CommandException(
          ToolErrors.place(tool, "command") + name + " is not executable. " + fix, true);
    }
    // A tool that can write the link could otherwise choose which host file its next run sees.
    if (!view.shows(resolvedPath.real()) && view.changeableLink(resolvedPath).isPresent()) {
      throw missing(
          tool,
          "%s is a link in a writable grant, and leads outside the grants. %s"
              .formatted(name, grantFor(tool, resolvedPath.real())));
    }
    if (ProgramHeader.shebang(resolvedPath.real())
        .filter(line -> line.endsWith("\r"))
        .isPresent()) {
      throw missing(
          tool, name + " has Windows line ends, which spoil its #! line. Save it with LF ends");
    }
    return resolvedPath;
  }

  private static void checkInterpreter(
      Tool tool, FileView view, Path script, SearchPath inside, SearchPath outside) {
    String[] words = ProgramHeader.shebang(script).orElse("").strip().split("\\s+", -1);
    String interpreter = words[0];
    Optional<Path> found;
    if (interpreter.endsWith("/env") && words.length == 2 && words[1].matches("\\w[\\w.+-]*")) {
      interpreter = words[1];
      found =
          Stream.concat(inside.find(interpreter).stream(), outside.find(interpreter).stream())
              .findFirst();
    } else if (interpreter.matches("/[!-~]*")) {
      found = Optional.of(Path.of(interpreter)).filter(Files::exists);
    } else {
      return;
    }
    if (found.isEmpty()) {
      throw missing(tool, script + " needs " + interpreter + ", which is missing. Install it");
    }
    if (!isReachable(view, found.get())) {
      Path hidden = view.shows(realOf(found.get())) ? found.get() : realOf(found.get());
      throw missing(
          tool,
          "%s needs %s, which lives outside the system's folders. %s"
              .formatted(script, hidden, grantFor(tool, hidden)));
    }
  }

  private static boolean isReachable(FileView view, Path path) {
    Map<String, String> made = view.links();
    return ResolvedPath.ifAny(path)
        .filter(resolvedPath -> view.shows(resolvedPath.real()))
        .filter(
            resolvedPath ->
                resolvedPath.links().keySet().stream()
                    .allMatch(link -> view.shows(link) || made.containsKey(link.toString())))
        .isPresent();
  }

  private static Path realOf(Path path) {
    return ResolvedPath.ifAny(path).map(ResolvedPath::real).orElse(path);
  }

  private static String grantFor(Tool tool, Path program) {
    Path tree = InstallLayouts.rootOf(program).orElse(program);
    return tool.source().isPresent()
        ? "To show it, add " + tree + " to the tool's read list"
        : "To show it, add --read " + tree;
  }

  private static CommandException missing(Tool tool, String text) {
    return new CommandException(ToolErrors.place(tool, "command") + text, false);
  }
}
