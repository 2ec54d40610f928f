package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ViolationException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** Checks that a sandbox prepared in advance behaves like one created for the call. */
final class WarmCases {
  private WarmCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of("a warm call gives what a cold one gives", WarmCases::same),
        CheckDefinition.of("a warm call finds nothing of an earlier call", WarmCases::fresh),
        CheckDefinition.of(
            "a warm call sees its files as they are now", WarmCases::files, FILE_GRANTS));
  }

  private static Outcome warm(CheckRun run, Capability tool) {
    Outcome outcome = tool.invoke(Request.of("input"));
    run.output(outcome);
    if (!run.kitHost().host().report(outcome).wasWarm()) {
      throw new InconclusiveException("the host could keep no sandbox of this rung ready");
    }
    return outcome;
  }

  private static void same(CheckRun run) throws IOException {
    Path secret = run.canary(run.folder().resolve("secret"));
    Tool.Builder tool =
        run.tool(
                step("read", secret),
                step("where"),
                step("descriptors"),
                step("capabilities"),
                step("cat"),
                step("print", 2, "error"),
                step("arguments"),
                step("two words", ""))
            .env("GIVEN", "value");
    Outcome cold = run.grant(tool).capability().invoke(Request.of("input"));
    Outcome warm = warm(run, run.grant(tool.warm(1)).capability());
    requireEqual("stdout", run.output(cold), warm.stdoutText());
    requireEqual("stderr", cold.stderrText(), warm.stderrText());
  }

  private static void fresh(CheckRun run) {
    Capability tool =
        run.grant(
                run.tool(
                        step("read", "~/mark"),
                        step("read", "%/mark"),
                        step("write", "~/mark", "x"),
                        step("write", "%/mark", "x"))
                    .warm(2))
            .capability();
    String first = warm(run, tool).stdoutText();
    ViolationException.require(
        first.equals(warm(run, tool).stdoutText()),
        "the tool could read what the call before it wrote");
    requireEqual(
        "the attempts that worked",
        2L,
        first.lines().filter(line -> line.startsWith("ok")).count());
  }

  /** Both sandboxes are requested together, so the second predates the changes to the files. */
  private static void files(CheckRun run) throws IOException {
    Path folder = run.folder("granted");
    Path edited = Files.writeString(folder.resolve("edited"), "before");
    Path single = Files.writeString(run.folder().resolve("single"), "before");
    Path added = folder.resolve("added");
    Tool.Builder reader = run.tool(step("read", edited), step("read", single), step("read", added));
    Capability tool = run.grant(reader.read(folder).read(single).warm(2)).capability();
    warm(run, tool);
    for (Path file : List.of(edited, single, added)) {
      Files.writeString(file, "now");
    }
    requireEqual("the files", "ok now\n".repeat(3), run.output(tool.invoke(Request.empty())));
    Files.move(
        Files.writeString(run.folder().resolve("next"), "new"),
        single,
        StandardCopyOption.REPLACE_EXISTING);
    requireEqual(
        "the files, one replaced",
        "ok now\nok new\nok now\n",
        run.output(tool.invoke(Request.empty())));
  }
}
