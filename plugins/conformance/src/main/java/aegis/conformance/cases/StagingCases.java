package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.STAGED_WRITES;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.ProbeStep;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A rung that holds writes back applies them if the call completes, and otherwise never. */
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
            STAGED_WRITES));
  }

  /** Returns a tool that writes "x" to a new file in the trial's folder, and then goes on. */
  private static Tool.Builder writer(CheckRun trial, ProbeStep... rest) {
    return trial
        .tool(
            Stream.concat(Stream.of(step("write", "file", "x")), Stream.of(rest))
                .toArray(ProbeStep[]::new))
        .write(trial.folder());
  }

  private static void requireUnchanged(CheckRun trial) throws IOException {
    try (Stream<Path> files = Files.list(trial.folder())) {
      requireEqual("the grant", List.of(), files.toList());
    }
  }

  /** The tool passes its output limit by so little that it may well exit before it is killed. */
  private static void limited(CheckRun trial) throws IOException {
    trial.expectLimit(
        trial.call(writer(trial, step("print", 1, "too much")).limit(Limit.OUTPUT, "8B")),
        Limit.OUTPUT);
    requireUnchanged(trial);
    trial.expectLimit(
        trial.call(writer(trial, step("idle")).limit(Limit.TIME, "500ms")), Limit.TIME);
    requireUnchanged(trial);
    failing(trial);
  }

  private static void failing(CheckRun trial) throws IOException {
    trial.expectExit(trial.call(writer(trial, step("exit", 3))), 3);
    requireEqual("the file", "x", Files.readString(trial.folder().resolve("file")));
  }

  static void revoked(CheckRun trial) throws IOException, InterruptedException {
    Grant grant = trial.grant(writer(trial, step("idle")));
    Session session = grant.capability().open(Request.empty());
    requireEqual(
        "the tool's answer",
        "ok \n",
        new String(session.stdout().readNBytes(4), StandardCharsets.UTF_8));
    grant.revoke();
    trial.expectSevered(session.await());
    requireUnchanged(trial);
    failing(trial);
  }
}
