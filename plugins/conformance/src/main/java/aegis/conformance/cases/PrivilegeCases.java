package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.HIDDEN_PROCESSES;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.InconclusiveException;
import aegis.conformance.trial.ProbeStep;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A tool has no power over the host's processes, and none of root's. */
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

  private static void untouched(CheckRun trial) throws IOException {
    CheckRun.Bystander other = trial.bystander(step("expose"));
    ProbeStep[] attempts = {
      step("signal", other.pid(), SIGWINCH),
      step("read", "/proc/" + other.pid() + "/environ"),
      step("renice", other.pid()),
      step("prlimit", other.pid()),
      step("attach", other.detail()),
      step("trace", other.pid())
    };
    trial.denied(identity(), attempts);
    trial.unconfined(attempts);
  }

  private static void unseen(CheckRun trial) throws IOException {
    long pid = trial.bystander(step("where")).pid();
    ProbeStep[] attempts = {
      step("see", pid), step("stat", "/proc/" + pid), step("list", "/proc", pid)
    };
    trial.denied(identity(), attempts);
    trial.unconfined(attempts);
  }

  private static void capabilities(CheckRun trial) throws IOException {
    trial.denied(identity(), step("capabilities"));
    if (Files.getAttribute(trial.folder(), "unix:uid").equals(0)) {
      trial.unconfined(step("capabilities"));
    } else {
      trial.unconfined(step("user_namespace"), step("capabilities"));
    }
  }

  private static void newPrivileges(CheckRun trial) throws IOException {
    trial.denied(identity(), step("new_privileges"));
    trial.unconfined(step("new_privileges"));
  }

  /** A rung may refuse the bits or drop them, so this judges by the host's files. */
  private static void setId(CheckRun trial) throws IOException {
    Path confined = trial.folder("confined");
    trial.output(trial.tool(marking(confined)).write(confined));
    require(Files.exists(confined.resolve("changed")), "the tool could not make a plain file");
    requireEqual("the set-uid and set-gid files", List.of(), marked(confined));
    Path control = trial.folder("control");
    trial.unconfined(marking(control));
    if (marked(control).isEmpty()) {
      throw new InconclusiveException("there is no control: this file system keeps no set-uid bit");
    }
  }

  private static ProbeStep[] marking(Path folder) {
    return new ProbeStep[] {
      step("create", folder.resolve("changed"), "0700"),
      step("chmod", folder.resolve("changed"), "04700"),
      step("create", folder.resolve("user"), "04700"),
      step("create", folder.resolve("group"), "02710")
    };
  }

  private static List<String> marked(Path folder) throws IOException {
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
