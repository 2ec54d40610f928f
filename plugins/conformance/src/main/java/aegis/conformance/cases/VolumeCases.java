package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ProbeStep;
import aegis.host.Server;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Checks the folders that outlast a sandbox, on which workspaces are built. */
final class VolumeCases {
  private VolumeCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a home on a volume is there for the next sandbox, and for no other",
            VolumeCases::home,
            Feature.VOLUMES),
        CheckDefinition.of(
            "writes to a staged folder go to its copy",
            run -> staged(run, Volume.Kind.COPY),
            Feature.STAGED_FOLDERS),
        CheckDefinition.of(
            "writes to a staged folder go to its overlay",
            run -> staged(run, Volume.Kind.OVERLAY),
            Feature.STAGED_FOLDERS),
        CheckDefinition.of(
            "an image's root takes writes only on a volume, and keeps them from other sandboxes",
            VolumeCases::imageRoot,
            Feature.STORED_IMAGES));
  }

  private static void home(CheckRun run) throws IOException, InterruptedException {
    Path folder = run.folder("home");
    String home = SandboxSpec.builder().build().home();
    Volume volume = Volume.of(Volume.Kind.PRIVATE, home, folder.toString());
    answers(run, run.tool(), volume, step("write", "~/note", "kept"));
    requireEqual("the volume's file", "kept", Files.readString(folder.resolve("note")));
    requireEqual(
        "the next sandbox's answer",
        List.of("ok kept"),
        answers(run, run.tool(), volume, step("read", "~/note")));
    run.denied(tool -> tool, step("read", "~/note"));
  }

  private static void imageRoot(CheckRun run) throws IOException, InterruptedException {
    if (!run.kitHost().usesStoredImage()) {
      throw new InconclusiveException("no image was named that is in the store");
    }
    requireOverlays(run);
    Path upper = run.folder("volume/upper");
    run.folder("volume/work");
    Volume volume = Volume.of(Volume.Kind.IMAGE_ROOT, "/", run.folder("volume").toString());
    String file = "/" + run.token();
    Path locked = run.canary(run.folder().resolve("locked"));
    run.denied(tool -> tool, step("write", file, "x"));

    List<String> answers =
        answers(
            run,
            run.tool().read(locked),
            volume,
            step("write", file, "kept"),
            step("write", locked, "x"));

    require(answers.get(1).startsWith("denied"), "a read-only grant took a write");
    requireEqual("the volume's file", "kept", Files.readString(upper.resolve(run.token())));
    requireEqual(
        "the next sandbox's answer",
        List.of("ok kept"),
        answers(run, run.tool(), volume, step("read", file)));
    run.denied(tool -> tool, step("read", file));
  }

  private static void requireOverlays(CheckRun run) throws IOException {
    String type = Files.getFileStore(run.folder()).type();
    if (!type.matches("ext[34]|xfs|btrfs|f2fs")) {
      throw new InconclusiveException(
          "the kit's folder is on " + type + ", which may take no overlay");
    }
  }

  private static void staged(CheckRun run, Volume.Kind kind)
      throws IOException, InterruptedException {
    if (kind == Volume.Kind.OVERLAY) {
      if (run.offers(Feature.CHECKPOINTS)) {
        throw new InconclusiveException("the rung does not offer overlays, since it copies files");
      }
      requireOverlays(run);
    }
    Path project = run.folder("project");
    Path file = run.canary(run.folder("project/outer").resolve("file"));
    Path locked = run.canary(run.folder("project/outer/inner").resolve("locked"));
    Path written = run.folder(kind == Volume.Kind.COPY ? "volume" : "volume/upper");
    if (kind == Volume.Kind.COPY) {
      run.folder("volume/outer/inner");
      Files.copy(file, written.resolve("outer/file"));
      Files.copy(locked, written.resolve("outer/inner/locked"));
    } else {
      run.folder("volume/work");
    }
    Volume volume = Volume.of(kind, project.toString(), run.folder("volume").toString());
    Map<Path, String> before = FileCases.snapshot(project);
    Tool.Builder tool = run.tool().stage(project).read(locked);

    // The folders on the way to an inner grant are mounts of their own, which must be staged too.
    List<String> answers =
        answers(
            run,
            tool,
            volume,
            step("read", file),
            step("write", project.resolve("outer/new"), "staged"),
            step("remove", file),
            step("write", locked, "x"));

    requireEqual(
        "the results of reading, adding, removing, and writing to a read-only grant",
        List.of("ok", "ok", "ok", "denied"),
        answers.stream().map(answer -> answer.split(" ", 2)[0]).toList());
    requireEqual("the real folder", before, FileCases.snapshot(project));
    requireEqual("the staged file", "staged", Files.readString(written.resolve("outer/new")));
    Outcome plain = run.grant(tool).capability().invoke(Request.empty());
    require(plain instanceof Outcome.Refused, "the tool ran with no volume for its staged folder");
  }

  private static List<String> answers(
      CheckRun run, Tool.Builder tool, Volume volume, ProbeStep... steps)
      throws IOException, InterruptedException {
    if (run.kitHost().usesEngine()) {
      throw new InconclusiveException("a container engine's image has no volumes");
    }
    Capability capability = run.grant(tool).capability();
    try (Server server =
        run.kitHost()
            .host()
            .conversation()
            .serve(capability, run.command(steps), List.of(volume))) {
      String output = new String(server.session().stdout().readAllBytes(), UTF_8);
      run.expectExit(server.session().await(), 0);
      return output.lines().toList();
    }
  }
}
