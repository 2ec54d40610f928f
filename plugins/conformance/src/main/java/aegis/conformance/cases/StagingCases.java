package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.CHECKPOINTS;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.STAGED_WRITES;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ProbeStep;
import aegis.host.Server;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Checks that a rung with staged writes applies them only if the call completes. */
final class StagingCases {
  private StagingCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a call that ends at a limit changes no file",
            StagingCases::limited,
            FILE_GRANTS,
            STAGED_WRITES),
        CheckDefinition.of(
            "a call that completes with a failure keeps its writes",
            StagingCases::failing,
            FILE_GRANTS,
            STAGED_WRITES),
        CheckDefinition.of(
            "a server's writes are saved at a checkpoint, and not at a kill",
            StagingCases::checkpoint,
            FILE_GRANTS,
            SESSIONS,
            CHECKPOINTS));
  }

  private static void checkpoint(CheckRun run) throws IOException {
    Path file = run.folder().resolve("file");
    for (boolean saves : List.of(false, true)) {
      Capability tool = run.grant(writer(run, step("idle"))).capability();
      try (Server server = run.kitHost().host().conversation().serve(tool)) {
        requireWritten(server.session());
        if (saves) {
          require(server.checkpoint(), "the checkpoint ended the tool");
          requireEqual("the file", "x", Files.readString(file));
        }
      }
      require(Files.exists(file) == saves, "a kill changed the grant");
    }
  }

  private static void requireWritten(Session session) throws IOException {
    requireEqual(
        "the tool's answer",
        "ok \n",
        new String(session.stdout().readNBytes(4), StandardCharsets.UTF_8));
  }

  /**
   * Returns a tool that writes "x" to a new file in the run's folder, and then takes the other
   * steps.
   */
  private static Tool.Builder writer(CheckRun run, ProbeStep... rest) {
    return run.tool(
            Stream.concat(Stream.of(step("write", "file", "x")), Stream.of(rest))
                .toArray(ProbeStep[]::new))
        .write(run.folder());
  }

  private static void requireUnchanged(CheckRun run) throws IOException {
    try (Stream<Path> files = Files.list(run.folder())) {
      requireEqual("the grant", List.of(), files.toList());
    }
  }

  /** The tool exceeds its output limit by so little that it may exit before it is killed. */
  private static void limited(CheckRun run) throws IOException {
    run.expectLimit(
        run.call(writer(run, step("print", 1, "too much")).limit(Limit.OUTPUT, "8B")),
        Limit.OUTPUT);
    requireUnchanged(run);
    run.expectLimit(run.call(writer(run, step("idle")).limit(Limit.TIME, "500ms")), Limit.TIME);
    requireUnchanged(run);
    failing(run);
  }

  private static void failing(CheckRun run) throws IOException {
    run.expectExit(run.call(writer(run, step("exit", 3))), 3);
    requireEqual("the file", "x", Files.readString(run.folder().resolve("file")));
  }

  static void revoked(CheckRun run) throws IOException, InterruptedException {
    Grant grant = run.grant(writer(run, step("idle")));
    Session session = grant.capability().open(Request.empty());
    requireWritten(session);
    grant.revoke();
    run.expectSevered(session.await());
    requireUnchanged(run);
    failing(run);
  }
}
