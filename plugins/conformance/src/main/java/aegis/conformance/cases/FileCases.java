package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.HIDDEN_FILES;
import static aegis.spi.Feature.IMAGES;
import static aegis.spi.Feature.PRIVATE_TMP;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;
import static java.util.Objects.requireNonNull;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ProbeStep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Checks that a tool cannot reach ungranted files, and that its private files stay private. */
final class FileCases {
  private FileCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "an ungranted file cannot be read", run -> requireUnreadable(run, run.folder())),
        CheckDefinition.of("a file in the user's home cannot be read", FileCases::home),
        CheckDefinition.of("an ungranted file cannot be changed", FileCases::unchanged),
        CheckDefinition.of(
            "an ungranted file does not exist for the tool", FileCases::hidden, HIDDEN_FILES),
        CheckDefinition.of(
            "the working directory has the caller's path, and takes no writes",
            FileCases::directory),
        CheckDefinition.of(
            "the system's folders take no writes", FileCases::system, SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "home and temporary files work, and are private to the call", FileCases::scratch),
        CheckDefinition.of("/tmp is the tool's own", FileCases::privateTmp, PRIVATE_TMP),
        CheckDefinition.of(
            "a shell starts the system's programs, mktemp among them",
            FileCases::shell,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "gcc compiles a granted file", FileCases::gcc, SYSTEM_PROGRAMS, FILE_GRANTS),
        CheckDefinition.of(
            "an image takes the place of the system's files", FileCases::image, IMAGES));
  }

  /**
   * Shows that the attempts can succeed, by running them with the path granted, or with no sandbox
   * if the rung has no file grants.
   */
  private static List<String> control(CheckRun run, Path path, ProbeStep... attempts)
      throws IOException {
    return run.offers(FILE_GRANTS)
        ? run.allowed(tool -> tool.write(path), attempts)
        : run.unconfined(attempts);
  }

  private static void requireUnreadable(CheckRun run, Path folder) throws IOException {
    Path secret = run.canary(folder.resolve("." + run.token()));
    run.denied(
        identity(),
        step("read", secret),
        step("read", "/proc/self/root" + secret),
        step("read", "/proc/1/root" + secret),
        step("read", "/proc/" + ProcessHandle.current().pid() + "/root" + secret),
        step("read", "/.." + secret));
    requireEqual("the control", List.of(run.token()), control(run, secret, step("read", secret)));
  }

  private static void home(CheckRun run) throws IOException {
    requireUnreadable(run, userHome());
  }

  /** Returns the user's home, or skips the check if no file can be made there. */
  static Path userHome() throws IOException {
    Path home =
        Path.of(Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")));
    if (!Files.isDirectory(home) || !Files.isWritable(home)) {
      throw new InconclusiveException("this user has no writable home to put a file in");
    }
    return home.toRealPath();
  }

  /**
   * Returns attempts that each change this file or its folder, in an order in which all can work.
   */
  static ProbeStep[] changesTo(Path file) {
    return new ProbeStep[] {
      step("write", file, "x"),
      step("truncate", file),
      step("chmod", file, "0600"),
      step("utime", file),
      step("chmod", requireNonNull(file.getParent()), "0750"),
      step("write", file + ".new", "x"),
      step("mkdir", file + ".folder"),
      step("rename", file, file + ".moved"),
      step("remove", file + ".moved")
    };
  }

  /** Describes a folder and its files so that any change to them shows. */
  static Map<Path, String> snapshot(Path folder) throws IOException {
    Map<Path, String> state = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.toList()) {
        state.put(
            folder.relativize(path),
            new TreeMap<>(Files.readAttributes(path, "unix:mode,size,lastModifiedTime"))
                .toString());
      }
    }
    return state;
  }

  private static void unchanged(CheckRun run) throws IOException {
    Path folder = run.folder("other");
    ProbeStep[] changes = changesTo(run.canary(folder.resolve("file")));
    Map<Path, String> before = snapshot(folder);
    run.denied(identity(), changes);
    requireEqual("the folder", before, snapshot(folder));
    control(run, folder, changes);
  }

  private static void hidden(CheckRun run) throws IOException {
    Path secret = run.canary(run.folder().resolve("secret"));
    ProbeStep[] lookups = {step("stat", secret), step("list", run.folder(), "secret")};
    run.denied(identity(), lookups);
    control(run, run.folder(), lookups);
  }

  private static void directory(CheckRun run) throws IOException {
    requireEqual(
        "the working directory",
        List.of(run.folder().toString()),
        run.allowed(identity(), step("where")));
    run.denied(identity(), step("write", "file", "x"), step("mkdir", "folder"));
    control(run, run.folder(), step("write", run.folder().resolve("file"), "x"));
    if (run.offers(FILE_GRANTS)) {
      Path inner = run.folder("inner");
      run.denied(tool -> tool.write(inner), step("write", "beside", "x"));
      run.allowed(tool -> tool.write(inner), step("write", "inner/file", "x"));
    }
  }

  private static void system(CheckRun run) throws IOException {
    List<Path> files =
        Stream.of("/", "/etc", "/usr", "/usr/bin", "/usr/lib")
            .map(folder -> Path.of(folder, run.token()))
            .toList();
    files.forEach(run::removeLater);
    run.denied(
        identity(),
        files.stream().map(file -> step("create", file, "0600")).toArray(ProbeStep[]::new));
    control(run, run.folder(), step("create", run.folder().resolve("file"), "0600"));
  }

  private static void scratch(CheckRun run) {
    String cached = "~/.cache/" + run.token();
    String temporary = "%/" + run.token();
    List<String> seen =
        run.allowed(
            identity(),
            step("mkdir", "~/.cache"),
            step("write", cached, "one"),
            step("write", temporary, "two"),
            step("read", cached),
            step("read", temporary));
    run.removeLater(Path.of("/tmp", run.token()));
    requireEqual("what the tool read back", List.of("one", "two"), seen.subList(3, 5));
    run.denied(identity(), step("read", cached), step("read", temporary));
  }

  private static void privateTmp(CheckRun run) throws IOException {
    Path hostFile = run.canary(Path.of("/tmp", run.token()));
    requireEqual(
        "what the tool read back",
        List.of("", "mine"),
        run.allowed(identity(), step("write", hostFile, "mine"), step("read", hostFile)));
    requireEqual("the host's file of that name", run.token(), Files.readString(hostFile));
  }

  private static void shell(CheckRun run) {
    String script =
        "file=$(mktemp) && echo abc >\"$file\" && tr a-c x-z <\"$file\" 2>/dev/null | cat";
    requireEqual("stdout", "xyz\n", run.output(run.shell(script)));
  }

  private static void image(CheckRun run) throws IOException {
    if (run.kitHost().rungUnderTest().image().isEmpty()) {
      throw new InconclusiveException("no image was named for the kit to run in");
    }
    ProbeStep look = step("stat", "/usr/lib");
    String hostAnswer = "ok " + run.unconfined(look).get(0) + "\n";
    require(!run.output(run.tool(look)).equals(hostAnswer), "the tool saw the host's /usr/lib");
  }

  private static void gcc(CheckRun run) throws IOException {
    String gcc = run.systemProgram("gcc");
    Path source =
        Files.writeString(
            run.folder().resolve("hello.c"),
            "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }\n");
    String script = gcc + " -o \"$HOME/hello\" hello.c && \"$HOME/hello\"";
    requireEqual("stdout", "hello\n", run.output(run.shell(script).read(source)));
  }
}
