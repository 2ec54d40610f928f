package aegis.mcp.metrics;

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
import java.time.Duration;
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

  /** Adds a gauge that is read at each scrape. */
  public void gauge(String name, String help, LongSupplier value) {
    GaugeWithCallback.builder()
        .name(name)
        .help(help)
        .callback(sink -> sink.call((double) value.getAsLong()))
        .register(registry);
  }

  public void callEnded(String tool, String outcome, Duration elapsed) {
    calls.labelValues(tool, outcome).inc();
    durations.labelValues(tool).observe(Unit.nanosToSeconds(elapsed.toNanos()));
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
