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
import java.util.List;
import java.util.function.UnaryOperator;

/** Checks the tool's home and working directory, when they are not the default ones. */
final class HomeCases {
  private HomeCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a grant in the user's home is found in the tool's, and nothing else is",
            HomeCases::linked,
            Feature.HOME_LINKS),
        CheckDefinition.of(
            "a lasting home keeps its files for the next call",
            HomeCases::lasting,
            Feature.FILE_GRANTS),
        CheckDefinition.of(
            "another working directory grants nothing", HomeCases::cwd, Feature.FILE_GRANTS));
  }

  private static void linked(CheckRun run) throws IOException {
    String name = "." + run.token();
    Path folder = Files.createDirectory(FileCases.userHome().resolve(name));
    run.removeLater(folder);
    Path settings = run.canary(folder.resolve("settings"));
    Path cache = Files.createDirectory(folder.resolve("cache"));
    run.canary(folder.resolve("other"));
    String inside = "~/" + name + "/";
    UnaryOperator<Tool.Builder> grants = tool -> tool.read(settings).write(cache);
    List<String> seen =
        run.allowed(
            grants,
            step("read", inside + "settings"),
            step("write", inside + "cache/file", "kept"),
            step("write", inside + "private", "lost"));
    requireEqual("the settings", run.token(), seen.get(0));
    requireEqual("the written file", "kept", Files.readString(cache.resolve("file")));
    require(!Files.exists(folder.resolve("private")), "the tool wrote beside its grants");
    run.denied(grants, step("read", inside + "other"), step("write", inside + "settings", "x"));
  }

  private static void lasting(CheckRun run) throws IOException {
    Path home = run.folder("home");
    run.allowed(tool -> tool.home(home), step("write", "~/note", "kept"));
    Capability reader = run.grant(run.tool(step("read", "~/note")).home(home)).capability();
    requireEqual("the next call's answer", "ok kept\n", run.output(reader.invoke(Request.empty())));
    Capability delegate = reader.delegate(Restriction.none().withoutHome()).capability();
    require(
        run.output(delegate.invoke(Request.empty())).startsWith("denied "),
        "a delegate without the home could read it");
  }

  private static void cwd(CheckRun run) throws IOException {
    // In an image, the probe is named by a relative path, which must work from this folder too.
    Path other = Files.createTempDirectory(run.kitHost().folder(), "other");
    run.removeLater(other);
    run.canary(other.resolve("file"));
    ProbeStep[] attempts = {step("read", "file"), step("write", "new", "x")};
    requireEqual(
        "the working directory",
        List.of(other.toString()),
        run.allowed(tool -> tool.cwd(other), step("where")));
    run.denied(tool -> tool.cwd(other), attempts);
    run.allowed(tool -> tool.cwd(other).write(other), attempts);
  }
}
