package aegis.cli;

import aegis.cli.relay.StandardInput;
import aegis.cli.relay.StandardOutput;
import aegis.daemon.control.ControlServer;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.Gateway;
import aegis.mcp.GatewayRequests;
import aegis.mcp.HttpSettings;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the MCP gateway. */
@Command(
    name = "serve",
    description = "Offer the config's tools as one MCP server, on stdio or over HTTP.",
    footer = {
      "",
      "In a client's settings:",
      "  {\"mcpServers\": {\"aegis\": {\"command\": \"aegis\", \"args\": [\"serve\", \"--config\","
          + " \"/path/aegis.yaml\"]}}}",
      "",
      "AEGIS_TOKEN sets a bearer token. Any address but loopback needs one."
    })
final class ServeCommand extends Subcommand {
  @Mixin private ConfigOption config = new ConfigOption();

  @Option(
      names = "--http",
      paramLabel = "HOST:PORT",
      description = "Serve Streamable HTTP at /mcp. Port 0 takes a free one.")
  private @Nullable String address;

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description = "Bearer tokens, one a line. Each identifies a separate caller.")
  private @Nullable Path tokenFile;

  @Option(
      names = "--allow-host",
      paramLabel = "NAME",
      description = "Another host name that clients use for this machine. Repeatable.")
  private List<String> hosts = new ArrayList<>();

  @Option(
      names = "--allow-origin",
      paramLabel = "ORIGIN",
      description = "A web page that may call, such as https://app.example.com. Repeatable.")
  private List<String> origins = new ArrayList<>();

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Serve HTTPS with this certificate chain, in PEM.")
  private @Nullable Path certificate;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The certificate's key, in PEM, unless it is in the same file.")
  private @Nullable Path key;

  @Option(
      names = "--stop-timeout",
      paramLabel = "SECONDS",
      description = "How long calls over HTTP may go on after a signal to stop (default: 10).")
  private int stopSeconds = 10;

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      description = "text or json, for the messages on stderr (default: text).")
  private String logFormat = "text";

  @Override
  int execute() throws IOException, InterruptedException {
    if (address == null && (tokenFile != null || !hosts.isEmpty() || !origins.isEmpty())) {
      return misused(
          "--token-file, --allow-host and --allow-origin are for HTTP. Add --http HOST:PORT");
    }
    if ((certificate != null && address == null) || (key != null && certificate == null)) {
      return misused("TLS needs both --http HOST:PORT and --tls-cert FILE");
    }
    if (stopSeconds < 0) {
      return misused("--stop-timeout cannot be negative. Give a number of seconds");
    }
    if (logFormat.equals("json")) {
      logAsJson();
    } else if (!logFormat.equals("text")) {
      return misused("there is no log format \"" + logFormat + "\". Choose text or json");
    }
    List<String> tokens = Installation.variable("AEGIS_TOKEN").map(String::strip).stream().toList();
    Aegis.Builder builder =
        Installation.builder().rung(Gateway.remoteRung()).notices(notice -> say(notice.text()));
    Stream.of(tokenFile, certificate, key).filter(Objects::nonNull).forEach(builder::protect);
    Stream.of(tokenFile, key == null ? certificate : key)
        .filter(Objects::nonNull)
        .filter(Files::isRegularFile)
        .forEach(builder::hide);
    try (Aegis host = builder.build();
        Gateway gateway = new Gateway(host, config.file(), Subcommand::say);
        ControlServer control = controlServer(host, gateway)) {
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    if (address != null) {
                      say("stopping; calls may go on for up to " + stopSeconds + " s");
                      gateway.drain(Duration.ofSeconds(stopSeconds));
                    }
                    gateway.close();
                    Optional.ofNullable(control).ifPresent(ControlServer::close);
                    host.close();
                  }));
      if (address != null) {
        say(
            "serving "
                + gateway.listen(
                    new HttpSettings(
                        address, tokens, tokenFile, hosts, origins, certificate, key)));
        // The server runs until a signal ends the JVM.
        Thread.currentThread().join();
      }
      if (StandardInput.isTerminal()) {
        say("waiting for an MCP client's messages on stdin. See: aegis serve --help");
      }
      gateway.serve(new FileInputStream(FileDescriptor.in), StandardOutput.out());
    }
    return 0;
  }

  /**
   * Without the socket the gateway still serves, but the operator cannot reach it, and no call is
   * approved.
   */
  private static @Nullable ControlServer controlServer(Aegis host, Gateway gateway) {
    try {
      return new ControlServer(host, GatewayRequests.handlers(host, gateway));
    } catch (ConfigException e) {
      say(String.valueOf(e.getMessage()));
      return null;
    }
  }
}
