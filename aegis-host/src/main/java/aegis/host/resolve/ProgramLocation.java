package aegis.host.resolve;

import static java.util.Objects.requireNonNull;

import aegis.host.config.CommandException;
import aegis.host.config.Tool;
import aegis.host.environment.SearchPath;
import aegis.host.program.InstallLayouts;
import aegis.host.program.ProgramHeader;
import aegis.host.rung.ProbedRung;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a tool's command will be found in its sandbox.
 *
 * @param file the command file on the host, or nothing if it is an image's
 * @param path the sandbox's {@code PATH}
 * @param hints what to tell the operator if the tool then fails
 * @param unseenFolders the grants that the hints propose
 */
record ProgramLocation(
    Optional<ResolvedPath> file, SearchPath path, List<String> hints, List<Path> unseenFolders) {
  /** For a program that is the image's own. */
  static final ProgramLocation IN_IMAGE =
      new ProgramLocation(Optional.empty(), SystemFiles.PATH, List.of(), List.of());

  /** Finds the command in the way that this rung will. */
  static ProgramLocation onRung(
      ProbedRung rung,
      Tool tool,
      String name,
      FileView view,
      @Nullable String grantedPath,
      SearchPath hosts) {
    if (rung.descriptor().programFormat().isEmpty() || tool.image().isPresent()) {
      return locate(tool, name, view, grantedPath, hosts);
    }
    ResolvedPath file = visible(tool, view, name, tool.cwd().resolve(name));
    if (!Files.isRegularFile(file.real()) || !Files.isReadable(file.real())) {
      throw new CommandException(
          ToolErrors.place(tool, "command")
              + name
              + " is not a file that this user can read. Name the program's file",
          true);
    }
    return new ProgramLocation(Optional.of(file), SystemFiles.PATH, List.of(), List.of());
  }

  /** Returns why a rung whose programs are not native cannot run this command, if it is native. */
  static Optional<String> wrongFormat(ProbedRung rung, Tool tool, String name) {
    Path file = tool.cwd().resolve(name);
    boolean isNative =
        (Files.exists(file) || name.contains("/"))
            ? ProgramHeader.isNative(file)
            : !SearchPath.ofHost().find(name).isEmpty();
    return rung.descriptor()
        .programFormat()
        .filter(format -> isNative)
        .map(
            format ->
                "%s runs %s programs, and %s is a native one. Give the path of a %2$s file, or choose another rung"
                    .formatted(rung, format, name));
  }

  static ProgramLocation locate(
      Tool tool, String name, FileView view, @Nullable String grantedPath, SearchPath hosts) {
    if (tool.gateway().url().isPresent()) {
      return new ProgramLocation(Optional.empty(), SystemFiles.PATH, List.of(), List.of());
    }
    return tool.image().isPresent()
        ? inImage(tool, name, view)
        : onHost(tool, name, view, grantedPath, hosts);
  }

  /** The host cannot see into an image, so it leaves programs and interpreters to the rung. */
  private static ProgramLocation inImage(Tool tool, String name, FileView view) {
    boolean relative = name.indexOf('/') > 0;
    Optional<ResolvedPath> file =
        relative
            ? Optional.of(executable(tool, view, name, tool.cwd().resolve(name)))
            : Optional.empty();
    return new ProgramLocation(file, SystemFiles.PATH, List.of(), List.of());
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
    Set<Path> unseen = new LinkedHashSet<>();
    Path file;
    if (name.contains("/")) {
      file = tool.cwd().resolve(name);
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
        List<Path> needed = unseenFoldersOf(callers.get(), view);
        unseen.addAll(needed);
        hints.add(
            "%s is %s in the sandbox, since %s is not visible there. %s"
                .formatted(name, file, callers.get(), grantFor(tool, needed)));
      }
    }
    ResolvedPath resolvedPath = executable(tool, view, name, file);
    SearchPath inside = new SearchPath(List.copyOf(folders));
    checkInterpreter(tool, view, resolvedPath.real(), inside, outside);
    Path real = resolvedPath.real();
    List<Path> needed =
        InstallLayouts.foldersOf(real).stream().filter(f -> !view.shows(f)).toList();
    if (!view.shows(real) && !needed.isEmpty()) {
      unseen.addAll(needed);
      hints.add(
          "%s lives outside the system's folders, and the tool sees only that one file. %s"
              .formatted(real, grantFor(tool, needed)));
    } else {
      for (Path folder : InstallLayouts.companionsOf(real)) {
        if (!view.shows(realOf(folder)) && unseen.add(folder)) {
          hints.add(
              "%s also needs %s. %s".formatted(name, folder, grantFor(tool, List.of(folder))));
        }
      }
    }
    return new ProgramLocation(
        Optional.of(resolvedPath), inside, List.copyOf(hints), List.copyOf(unseen));
  }

  private static ResolvedPath visible(Tool tool, FileView view, String name, Path file) {
    String advice = name.contains(" ") ? "Give each argument as a word of its own" : "Check it";
    ResolvedPath resolvedPath =
        ResolvedPath.ifAny(file)
            .orElseThrow(
                () ->
                    missing(tool, name + " does not exist, or is closed to this user. " + advice));
    if (view.isHidden(resolvedPath.real())) {
      throw missing(tool, name + " is hidden from the tool. Hide less");
    }
    // A tool that can write the link could otherwise choose which host file its next run sees.
    if (!view.shows(resolvedPath.real()) && view.changeableLink(resolvedPath).isPresent()) {
      throw missing(
          tool,
          "%s is a link in a writable grant, and leads outside the grants. %s"
              .formatted(name, grantFor(tool, unseenFoldersOf(resolvedPath.real(), view))));
    }
    return resolvedPath;
  }

  private static ResolvedPath executable(Tool tool, FileView view, String name, Path file) {
    ResolvedPath resolvedPath = visible(tool, view, name, file);
    if (!SearchPath.isProgram(resolvedPath.real())) {
      String fix = resolvedPath.isDirectory() ? "Name a file" : "Allow it: chmod +x " + name;
      throw new CommandException(
          ToolErrors.place(tool, "command") + name + " is not executable. " + fix, true);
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
      List<Path> needed = unseenFoldersOf(hidden, view);
      throw new CommandException(
          ToolErrors.place(tool, "command")
              + "%s needs %s, which lives outside the system's folders. %s"
                  .formatted(script, hidden, grantFor(tool, needed)),
          needed);
    }
  }

  private static boolean isReachable(FileView view, Path path) {
    return ResolvedPath.ifAny(path)
        .filter(resolvedPath -> view.shows(resolvedPath.real()))
        .filter(resolvedPath -> resolvedPath.links().keySet().stream().allMatch(view::hasLink))
        .isPresent();
  }

  private static Path realOf(Path path) {
    return ResolvedPath.ifAny(path).map(ResolvedPath::real).orElse(path);
  }

  /** Returns what to grant so that a program runs, which is at least the program itself. */
  private static List<Path> unseenFoldersOf(Path program, FileView view) {
    List<Path> unseen =
        InstallLayouts.foldersOf(program).stream().filter(f -> !view.shows(f)).toList();
    return unseen.isEmpty() ? List.of(program) : unseen;
  }

  private static String grantFor(Tool tool, List<Path> folders) {
    List<String> paths = folders.stream().map(Path::toString).toList();
    return tool.source().isPresent()
        ? "To show it, add " + String.join(" and ", paths) + " to the tool's read list"
        : "To show it, add --read " + String.join(" --read ", paths);
  }

  private static CommandException missing(Tool tool, String text) {
    return new CommandException(ToolErrors.place(tool, "command") + text, false);
  }
}
