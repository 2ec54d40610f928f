import org.jspecify.annotations.NullMarked;

/** The MCP gateway. Only the command and {@code aegis.tools} may use it. */
@NullMarked
@SuppressWarnings("requires-automatic") // Prometheus names its modules only in their manifests.
module aegis.mcp {
  requires aegis.daemon;
  requires transitive aegis.workspace;
  requires transitive com.fasterxml.jackson.databind;
  requires com.fasterxml.jackson.dataformat.toml;
  requires io.prometheus.metrics.core;
  requires io.prometheus.metrics.model;
  requires io.prometheus.writer.text;
  requires java.net.http;
  requires jdk.httpserver;
  requires static org.jspecify;

  exports aegis.mcp to
      aegis.cli,
      aegis.tools;
  exports aegis.mcp.importing to
      aegis.cli;
}
