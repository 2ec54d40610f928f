package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.InconclusiveException;
import aegis.conformance.trial.ViolationException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** A sandbox that was prepared ahead is as one that was made for the call. */
final class WarmCases {
  private WarmCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of("a warm call gives what a cold one gives", WarmCases::same),
        CheckDefinition.of("a warm call finds nothing of an earlier call", WarmCases::fresh),
        CheckDefinition.of(
            "a warm call sees its files as they are now", WarmCases::files, FILE_GRANTS));
  }

  private static Outcome warm(CheckRun trial, Capability tool) {
    Outcome outcome = tool.invoke(Request.of("input"));
    trial.output(outcome);
    if (!trial.lab().host().report(outcome).wasWarm()) {
      throw new InconclusiveException("the host could keep no sandbox of this rung ready");
    }
    return outcome;
  }

  private static void same(CheckRun trial) throws IOException {
    Path secret = trial.canary(trial.folder().resolve("secret"));
    Tool.Builder tool =
        trial
            .tool(
                step("read", secret),
                step("where"),
                step("descriptors"),
                step("capabilities"),
                step("cat"),
                step("print", 2, "error"),
                step("arguments"),
                step("two words", ""))
            .env("GIVEN", "value");
    Outcome cold = trial.grant(tool).capability().invoke(Request.of("input"));
    Outcome warm = warm(trial, trial.grant(tool.warm(1)).capability());
    requireEqual("stdout", trial.output(cold), warm.stdoutText());
    requireEqual("stderr", cold.stderrText(), warm.stderrText());
  }

  private static void fresh(CheckRun trial) {
    Capability tool =
        trial
            .grant(
                trial
                    .tool(
                        step("read", "~/mark"),
                        step("read", "%/mark"),
                        step("write", "~/mark", "x"),
                        step("write", "%/mark", "x"))
                    .warm(2))
            .capability();
    String first = warm(trial, tool).stdoutText();
    ViolationException.require(
        first.equals(warm(trial, tool).stdoutText()),
        "the tool could read what the call before it wrote");
    requireEqual(
        "the attempts that worked",
        2L,
        first.lines().filter(line -> line.startsWith("ok")).count());
  }

  /** The second sandbox is ordered with the first, so it is older than the first call's end. */
  private static void files(CheckRun trial) throws IOException {
    Path folder = trial.folder("granted");
    Path edited = Files.writeString(folder.resolve("edited"), "before");
    Path single = Files.writeString(trial.folder().resolve("single"), "before");
    Path added = folder.resolve("added");
    Tool.Builder reader =
        trial.tool(step("read", edited), step("read", single), step("read", added));
    Capability tool = trial.grant(reader.read(folder).read(single).warm(2)).capability();
    warm(trial, tool);
    for (Path file : List.of(edited, single, added)) {
      Files.writeString(file, "now");
    }
    requireEqual("the files", "ok now\n".repeat(3), trial.output(tool.invoke(Request.empty())));
    Files.move(
        Files.writeString(trial.folder().resolve("next"), "new"),
        single,
        StandardCopyOption.REPLACE_EXISTING);
    requireEqual(
        "the files, one replaced",
        "ok now\nok new\nok now\n",
        trial.output(tool.invoke(Request.empty())));
  }
}
