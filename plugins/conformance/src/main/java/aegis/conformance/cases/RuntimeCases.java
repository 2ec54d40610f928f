package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static java.util.function.UnaryOperator.identity;

import aegis.api.Capability;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.spi.AccessAttempt;
import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Checks what ordinary programs expect of the system, beyond their files. */
final class RuntimeCases {
  private static final int MEMORY_MIB = 256;

  private RuntimeCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "joined output keeps its order", RuntimeCases::joined, Feature.JOINED_OUTPUT),
        CheckDefinition.of(
            "the tool is told its memory limit",
            RuntimeCases::memory,
            Feature.VISIBLE_LIMITS,
            Feature.MEMORY_LIMIT),
        CheckDefinition.of(
            "the tool is told its processor limit",
            RuntimeCases::processors,
            Feature.VISIBLE_LIMITS,
            Feature.CPU_LIMIT),
        CheckDefinition.of(
            "the tool can use a pty of its own", RuntimeCases::terminal, Feature.TERMINALS),
        CheckDefinition.of(
            "a Unix socket in a private folder works beside a granted folder",
            RuntimeCases::socket,
            Feature.UNIX_SOCKETS,
            Feature.FILE_GRANTS),
        CheckDefinition.of(
            "what the tool tries is reported, and is still denied",
            RuntimeCases::reported,
            Feature.ACCESS_REPORTS));
  }

  private static void joined(CheckRun run) {
    Capability tool =
        run.grant(run.tool(step("print", 1, "a"), step("print", 2, "b"), step("print", 1, "c")))
            .capability();
    requireEqual(
        "joined output", "abc", run.output(tool.invoke(Request.empty().withJoinedOutput())));
    requireEqual("stdout alone", "ac", run.output(tool.invoke(Request.empty())));
  }

  private static void memory(CheckRun run) {
    requireEqual(
        "the memory in MiB",
        List.of(Integer.toString(MEMORY_MIB)),
        run.allowed(tool -> tool.limit(Limit.MEMORY, MEMORY_MIB + "MiB"), step("memory")));
  }

  private static void processors(CheckRun run) {
    requireEqual(
        "the number of processors",
        List.of("1"),
        run.allowed(tool -> tool.limit(Limit.CPUS, "0.9"), step("processors")));
  }

  private static void terminal(CheckRun run) {
    requireEqual(
        "what the master read", List.of("text"), run.allowed(identity(), step("terminal", "text")));
  }

  private static void socket(CheckRun run) throws IOException {
    if (!run.kitHost().rungUnderTest().image().isEmpty() && !run.kitHost().usesStoredImage()) {
      throw new InconclusiveException("the rung does not offer this in an image on every kernel");
    }
    Path granted = run.folder("granted");
    run.allowed(
        tool -> tool.write(granted), step("serve_unix", "~/s", "stream"), step("unix", "~/s"));
  }

  private static void reported(CheckRun run) throws IOException {
    Path file = run.canary(run.folder().resolve("file"));
    Outcome outcome = run.call(run.tool(step("read", "file"), step("mkdir", "new")).reportAccess());
    require(!run.output(outcome).contains("ok "), "a tool that is watched got more access");
    List<AccessAttempt> attempts = run.kitHost().host().report(outcome).attempts();
    List<AccessAttempt> expected =
        List.of(
            AccessAttempt.of(AccessAttempt.Kind.READ, file.toString()),
            AccessAttempt.of(AccessAttempt.Kind.CREATE, run.folder().resolve("new").toString()));
    require(attempts.containsAll(expected), "expected " + expected + " among " + attempts);
    run.unconfined(step("read", file));
  }
}
