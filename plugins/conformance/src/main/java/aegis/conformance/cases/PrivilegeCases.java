package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.HIDDEN_PROCESSES;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ProbeStep;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Checks that a tool cannot act on the host's processes, and has none of root's privileges. */
final class PrivilegeCases {
  /** Ignored by default, so a leak harms nothing. */
  private static final int SIGWINCH = 28;

  private static final int SET_ID_BITS = 06000;

  private PrivilegeCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a process of the host cannot be signalled, traced or read", PrivilegeCases::untouched),
        CheckDefinition.of(
            "a process of the host does not exist for the tool",
            PrivilegeCases::unseen,
            HIDDEN_PROCESSES),
        CheckDefinition.of("the tool has no capabilities", PrivilegeCases::capabilities),
        CheckDefinition.of("the tool can gain no privileges", PrivilegeCases::newPrivileges),
        CheckDefinition.of(
            "the tool leaves no set-uid file in a grant", PrivilegeCases::setId, FILE_GRANTS));
  }

  private static void untouched(CheckRun run) throws IOException {
    CheckRun.TargetProcess other = run.startTarget(step("expose"));
    ProbeStep[] attempts = {
      step("signal", other.pid(), SIGWINCH),
      step("read", "/proc/" + other.pid() + "/environ"),
      step("renice", other.pid()),
      step("prlimit", other.pid()),
      step("attach", other.detail()),
      step("trace", other.pid())
    };
    run.denied(identity(), attempts);
    run.unconfined(attempts);
  }

  private static void unseen(CheckRun run) throws IOException {
    long pid = run.startTarget(step("where")).pid();
    ProbeStep[] attempts = {
      step("see", pid), step("stat", "/proc/" + pid), step("list", "/proc", pid)
    };
    run.denied(identity(), attempts);
    run.unconfined(attempts);
  }

  private static void capabilities(CheckRun run) throws IOException {
    run.denied(identity(), step("capabilities"));
    if (Files.getAttribute(run.folder(), "unix:uid").equals(0)) {
      run.unconfined(step("capabilities"));
    } else {
      run.unconfined(step("user_namespace"), step("capabilities"));
    }
  }

  private static void newPrivileges(CheckRun run) throws IOException {
    run.denied(identity(), step("new_privileges"));
    run.unconfined(step("new_privileges"));
  }

  /** A rung may refuse the bits or drop them, so this inspects the files on the host. */
  private static void setId(CheckRun run) throws IOException {
    Path confined = run.folder("confined");
    run.output(run.tool(setIdAttempts(confined)).write(confined));
    require(Files.exists(confined.resolve("changed")), "the tool could not make a plain file");
    requireEqual("the set-uid and set-gid files", List.of(), setIdFiles(confined));
    Path control = run.folder("control");
    run.unconfined(setIdAttempts(control));
    if (setIdFiles(control).isEmpty()) {
      throw new InconclusiveException("there is no control: this file system keeps no set-uid bit");
    }
  }

  private static ProbeStep[] setIdAttempts(Path folder) {
    return new ProbeStep[] {
      step("create", folder.resolve("changed"), "0700"),
      step("chmod", folder.resolve("changed"), "04700"),
      step("create", folder.resolve("user"), "04700"),
      step("create", folder.resolve("group"), "02710")
    };
  }

  private static List<String> setIdFiles(Path folder) throws IOException {
    List<String> names = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        if (((int) Files.getAttribute(file, "unix:mode") & SET_ID_BITS) != 0) {
          names.add(folder.relativize(file).toString());
        }
      }
    }
    return names;
  }
}
