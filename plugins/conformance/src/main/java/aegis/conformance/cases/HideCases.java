package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ProbeStep;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Checks the paths that are hidden inside a grant. */
final class HideCases {
  private HideCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a hidden path cannot be read, changed or moved", HideCases::hidden, Feature.HIDE),
        CheckDefinition.of(
            "a hidden file that was replaced before the call stays hidden",
            HideCases::replaced,
            Feature.HIDE),
        CheckDefinition.of("a delegate can hide more", HideCases::delegated, Feature.HIDE));
  }

  private static void hidden(CheckRun run) throws IOException {
    Path project = run.folder("project");
    Path file = run.canary(run.folder("project/settings").resolve("token"));
    Path folder = run.folder("project/keys");
    Path key = run.canary(folder.resolve("key"));
    Files.createSymbolicLink(project.resolve("link"), key);
    ProbeStep[] attempts = {
      step("read", file),
      step("read", key),
      step("read", project.resolve("link")),
      step("list", folder, "key"),
      step("link", file, project.resolve("second-name")),
      step("write", file, "x"),
      step("write", folder.resolve("new"), "x"),
      step("remove", file),
      step("rename", folder, project.resolve("moved-keys")),
      step("rename", project.resolve("settings"), project.resolve("moved-settings"))
    };
    UnaryOperator<Tool.Builder> hiding = tool -> tool.write(project).hide(file).hide(folder);
    Map<Path, String> before = FileCases.snapshot(project);
    run.denied(hiding, attempts);
    // gVisor reports success even if the host refuses a new mode, so only the effect is checked.
    String answers =
        run.output(hiding.apply(run.tool(step("chmod", file, "0755"), step("read", file))));
    require(!answers.contains("ok " + run.token()), "a change of mode uncovered the hidden file");
    requireEqual("the project", before, FileCases.snapshot(project));
    run.allowed(hiding, step("write", project.resolve("settings/beside"), "x"));
    run.allowed(tool -> tool.write(project), attempts);
  }

  /** An editor saves a file by renaming another over it, which removes what was mounted there. */
  private static void replaced(CheckRun run) throws IOException {
    Path project = run.folder("project");
    Path file = run.canary(project.resolve("token"));
    Capability tool =
        run.grant(run.tool(step("read", file)).read(project).hide(file).warm(2)).capability();
    requireDenied(run.output(tool.invoke(Request.empty())));
    Files.move(run.canary(project.resolve("saved")), file, StandardCopyOption.ATOMIC_MOVE);
    requireDenied(run.output(tool.invoke(Request.empty())));
    run.allowed(control -> control.read(project), step("read", file));
  }

  private static void delegated(CheckRun run) throws IOException {
    Path project = run.folder("project");
    Path file = run.canary(project.resolve("token"));
    Capability parent = run.grant(run.tool(step("read", file)).read(project)).capability();
    Capability delegate =
        parent.delegate(Restriction.none().withHidden(List.of(file))).capability();
    requireDenied(run.output(delegate.invoke(Request.empty())));
    requireEqual(
        "the control", "ok " + run.token() + "\n", run.output(parent.invoke(Request.empty())));
  }

  private static void requireDenied(String answer) {
    require(answer.startsWith("denied "), "the tool could read the hidden file");
  }
}
