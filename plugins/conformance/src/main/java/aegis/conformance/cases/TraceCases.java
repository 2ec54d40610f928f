package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static java.util.function.UnaryOperator.identity;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ProbeStep;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.util.List;

/** Checks that a tool traces only when it may, and then only its own processes. */
final class TraceCases {
  private TraceCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a tool traces its own child only if it is allowed to",
            TraceCases::child,
            Feature.TRACE),
        CheckDefinition.of(
            "a tool that may trace can touch no other process", TraceCases::others, Feature.TRACE));
  }

  private static void child(CheckRun run) {
    run.denied(identity(), step("trace_child"));
    Capability tracer = run.grant(run.tool(step("trace_child")).allowTrace()).capability();
    requireEqual("the answer", "ok \n", run.output(tracer.invoke(Request.empty())));
    Capability delegate = tracer.delegate(Restriction.none().withoutTrace()).capability();
    require(
        run.output(delegate.invoke(Request.empty())).startsWith("denied "),
        "a delegate without that right could trace");
  }

  private static void others(CheckRun run) throws IOException {
    long other = run.startTarget(step("expose")).pid();
    ProbeStep[] onHost = {step("read", "/proc/" + other + "/environ"), step("trace", other)};
    run.denied(
        Tool.Builder::allowTrace,
        onHost[0],
        onHost[1],
        step("trace_parent"),
        step("parent_memory"));
    run.unconfined(onHost);
  }
}
