package aegis.mcp.metrics;

import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.session.McpSessions;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.DataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.Unit;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** The gateway's metrics. No label holds text that a client or a server chose. */
public final class GatewayMetrics {
  public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private static final String TOOL = "tool";

  private final PrometheusRegistry registry = new PrometheusRegistry();

  private final Counter calls =
      Counter.builder()
          .name("aegis_calls_total")
          .help("Tool calls that have ended.")
          .labelNames(TOOL, "outcome")
          .withoutExemplars()
          .register(registry);

  private final Histogram durations =
      Histogram.builder()
          .name("aegis_calls_duration_seconds")
          .help("The time from a tool call's arrival to its answer.")
          .labelNames(TOOL)
          .classicOnly()
          .classicUpperBounds(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)
          .withoutExemplars()
          .register(registry);

  private final Counter rejections =
      Counter.builder()
          .name("aegis_http_rejections_total")
          .help("HTTP requests that were turned away.")
          .labelNames("status")
          .withoutExemplars()
          .register(registry);

  /** Starts to count the calls of these sessions. */
  public GatewayMetrics(McpSessions sessions) {
    gauge(
        "aegis_calls_in_flight",
        "Tool calls that run or wait.",
        () -> sessions.all().stream().mapToLong(session -> session.calls().size()).sum());
    gauge(
        "aegis_approvals_waiting",
        "Calls that wait for the operator.",
        sessions.approvals()::count);
    gauge("aegis_sessions", "Open sessions.", () -> sessions.all().size());
    Catalog catalog = sessions.catalog();
    gauge("aegis_tools_offered", "Configured tools that can run.", () -> catalog.entries().size());
    gauge(
        "aegis_tools_unavailable",
        "Configured tools that are revoked, or cannot run.",
        catalog::unavailableCount);
    MemoryBudget memory = sessions.context().memory();
    gauge(
        "aegis_memory_used_bytes",
        "The part of the gateway's memory limit that is in use.",
        memory::used);
    gauge("aegis_memory_limit_bytes", "The gateway's memory limit.", memory::limit);
    sessions.onCallEnded(this::count);
  }

  /** Adds a gauge that is read at each scrape. */
  private void gauge(String name, String help, LongSupplier value) {
    GaugeWithCallback.builder()
        .name(name)
        .help(help)
        .callback(sink -> sink.call((double) value.getAsLong()))
        .register(registry);
  }

  private void count(ClientRequest call) {
    calls.labelValues(call.tool(), call.outcome()).inc();
    durations.labelValues(call.tool()).observe(Unit.nanosToSeconds(call.elapsed().toNanos()));
  }

  public void rejected(int status) {
    rejections.labelValues(Integer.toString(status)).inc();
  }

  /** Returns the metrics in Prometheus's text format, without those of tools that are not shown. */
  public byte[] scrape(Predicate<String> isShown) throws IOException {
    Predicate<DataPointSnapshot> wanted =
        point ->
            !point.getLabels().contains(TOOL)
                || isShown.test(String.valueOf(point.getLabels().get(TOOL)));
    List<MetricSnapshot> shown = new ArrayList<>();
    for (MetricSnapshot metric : registry.scrape()) {
      if (metric instanceof CounterSnapshot counter) {
        shown.add(
            new CounterSnapshot(
                metric.getMetadata(), counter.getDataPoints().stream().filter(wanted).toList()));
      } else if (metric instanceof HistogramSnapshot histogram) {
        shown.add(
            new HistogramSnapshot(
                metric.getMetadata(), histogram.getDataPoints().stream().filter(wanted).toList()));
      } else {
        shown.add(metric);
      }
    }
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, new MetricSnapshots(shown));
    return text.toByteArray();
  }
}
