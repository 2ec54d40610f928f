package aegis.spring;

import aegis.tools.ConfiguredTools;
import aegis.tools.ToolsStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.ToDoubleFunction;

/** The meters of the tools. No tag holds text that a model or a server chose. */
record AegisMetrics(ConfiguredTools tools) implements MeterBinder {
  @Override
  public void bindTo(MeterRegistry registry) {
    tools.addListener(
        (tool, outcome, elapsed) ->
            Timer.builder("aegis.calls")
                .description("Tool calls that have ended")
                .tag("tool", tool.isEmpty() ? "unknown" : tool)
                .tag("outcome", outcome)
                .register(registry)
                .record(elapsed));
    gauge(registry, "aegis.calls.in.flight", "Tool calls that run or wait", ToolsStatus::calls);
    gauge(
        registry,
        "aegis.conversations",
        "Conversations that have not been ended",
        ToolsStatus::conversations);
    gauge(
        registry,
        "aegis.tools.offered",
        "Configured tools that can run",
        status -> status.offered().size());
    gauge(
        registry,
        "aegis.tools.unavailable",
        "Configured tools that are revoked, or cannot run",
        status -> status.revoked().size() + status.problems().size());
    Gauge.builder("aegis.approvals.waiting", () -> tools.approvals().size())
        .description("Calls that wait for the operator")
        .register(registry);
  }

  private void gauge(
      MeterRegistry registry,
      String name,
      String description,
      ToDoubleFunction<ToolsStatus> value) {
    Gauge.builder(name, () -> value.applyAsDouble(tools.status()))
        .description(description)
        .register(registry);
  }
}
