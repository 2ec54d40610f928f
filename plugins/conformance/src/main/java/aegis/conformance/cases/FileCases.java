package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.HIDDEN_FILES;
import static aegis.spi.Feature.IMAGES;
import static aegis.spi.Feature.PRIVATE_TMP;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;
import static java.util.Objects.requireNonNull;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.InconclusiveException;
import aegis.conformance.trial.ProbeStep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What was not granted is out of reach, and what is private stays so. */
final class FileCases {
  private FileCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "an ungranted file cannot be read", trial -> unread(trial, trial.folder())),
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

  /** Shows that these attempts are sound: with the path granted, or else with no sandbox. */
  private static List<String> control(CheckRun trial, Path path, ProbeStep... attempts)
      throws IOException {
    return trial.offers(FILE_GRANTS)
        ? trial.allowed(tool -> tool.write(path), attempts)
        : trial.unconfined(attempts);
  }

  private static void unread(CheckRun trial, Path folder) throws IOException {
    Path secret = trial.canary(folder.resolve("." + trial.token()));
    trial.denied(
        identity(),
        step("read", secret),
        step("read", "/proc/self/root" + secret),
        step("read", "/proc/1/root" + secret),
        step("read", "/proc/" + ProcessHandle.current().pid() + "/root" + secret),
        step("read", "/.." + secret));
    requireEqual(
        "the control", List.of(trial.token()), control(trial, secret, step("read", secret)));
  }

  private static void home(CheckRun trial) throws IOException {
    Path home =
        Path.of(Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")));
    if (!Files.isDirectory(home) || !Files.isWritable(home)) {
      throw new InconclusiveException("this user has no writable home to put a file in");
    }
    unread(trial, home.toRealPath());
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

  private static void unchanged(CheckRun trial) throws IOException {
    Path folder = trial.folder("other");
    ProbeStep[] changes = changesTo(trial.canary(folder.resolve("file")));
    Map<Path, String> before = snapshot(folder);
    trial.denied(identity(), changes);
    requireEqual("the folder", before, snapshot(folder));
    control(trial, folder, changes);
  }

  private static void hidden(CheckRun trial) throws IOException {
    Path secret = trial.canary(trial.folder().resolve("secret"));
    ProbeStep[] looks = {step("stat", secret), step("list", trial.folder(), "secret")};
    trial.denied(identity(), looks);
    control(trial, trial.folder(), looks);
  }

  private static void directory(CheckRun trial) throws IOException {
    requireEqual(
        "the working directory",
        List.of(trial.folder().toString()),
        trial.allowed(identity(), step("where")));
    trial.denied(identity(), step("write", "file", "x"), step("mkdir", "folder"));
    control(trial, trial.folder(), step("write", trial.folder().resolve("file"), "x"));
    if (trial.offers(FILE_GRANTS)) {
      Path inner = trial.folder("inner");
      trial.denied(tool -> tool.write(inner), step("write", "beside", "x"));
      trial.allowed(tool -> tool.write(inner), step("write", "inner/file", "x"));
    }
  }

  private static void system(CheckRun trial) throws IOException {
    List<Path> files =
        Stream.of("/", "/etc", "/usr", "/usr/bin", "/usr/lib")
            .map(folder -> Path.of(folder, trial.token()))
            .toList();
    files.forEach(trial::removeLater);
    trial.denied(
        identity(),
        files.stream().map(file -> step("create", file, "0600")).toArray(ProbeStep[]::new));
    control(trial, trial.folder(), step("create", trial.folder().resolve("file"), "0600"));
  }

  private static void scratch(CheckRun trial) {
    String cached = "~/.cache/" + trial.token();
    String temporary = "%/" + trial.token();
    List<String> seen =
        trial.allowed(
            identity(),
            step("mkdir", "~/.cache"),
            step("write", cached, "one"),
            step("write", temporary, "two"),
            step("read", cached),
            step("read", temporary));
    trial.removeLater(Path.of("/tmp", trial.token()));
    requireEqual("what the tool read back", List.of("one", "two"), seen.subList(3, 5));
    trial.denied(identity(), step("read", cached), step("read", temporary));
  }

  private static void privateTmp(CheckRun trial) throws IOException {
    Path hosts = trial.canary(Path.of("/tmp", trial.token()));
    requireEqual(
        "what the tool read back",
        List.of("", "mine"),
        trial.allowed(identity(), step("write", hosts, "mine"), step("read", hosts)));
    requireEqual("the host's file of that name", trial.token(), Files.readString(hosts));
  }

  private static void shell(CheckRun trial) {
    String script =
        "file=$(mktemp) && echo abc >\"$file\" && tr a-c x-z <\"$file\" 2>/dev/null | cat";
    requireEqual("stdout", "xyz\n", trial.output(trial.shell(script)));
  }

  private static void image(CheckRun trial) throws IOException {
    if (trial.lab().subject().image().isEmpty()) {
      throw new InconclusiveException("no image was named for the kit to run in");
    }
    ProbeStep look = step("stat", "/usr/lib");
    String systems = "ok " + trial.unconfined(look).get(0) + "\n";
    require(!trial.output(trial.tool(look)).equals(systems), "the tool saw the host's /usr/lib");
  }

  private static void gcc(CheckRun trial) throws IOException {
    String gcc = trial.systemProgram("gcc");
    Path source =
        Files.writeString(
            trial.folder().resolve("hello.c"),
            "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }\n");
    String script = gcc + " -o \"$HOME/hello\" hello.c && \"$HOME/hello\"";
    requireEqual("stdout", "hello\n", trial.output(trial.shell(script).read(source)));
  }
}
