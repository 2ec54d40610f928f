package aegis.cli;

import aegis.cli.relay.StandardInput;
import aegis.cli.relay.StandardOutput;
import aegis.daemon.WorkspaceRequests;
import aegis.daemon.control.ControlServer;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.Gateway;
import aegis.mcp.HttpSettings;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

  @Override
  int execute() throws IOException, InterruptedException {
    if (address == null && (tokenFile != null || !hosts.isEmpty() || !origins.isEmpty())) {
      return misused(
          "--token-file, --allow-host and --allow-origin are for HTTP. Add --http HOST:PORT");
    }
    List<String> tokens = tokens();
    Aegis.Builder builder = Installation.builder().notices(notice -> say(notice.text()));
    if (tokenFile != null) {
      builder.protect(tokenFile);
    }
    try (Aegis host = builder.build();
        Gateway gateway = new Gateway(host, config.file(), Subcommand::say);
        ControlServer control = controlServer(host, gateway)) {
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    gateway.close();
                    Optional.ofNullable(control).ifPresent(ControlServer::close);
                    host.close();
                  }));
      if (address != null) {
        say("serving " + gateway.listen(new HttpSettings(address, tokens, hosts, origins)));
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

  /** Without the socket the gateway still serves, but the operator cannot reach its workspaces. */
  private static @Nullable ControlServer controlServer(Aegis host, Gateway gateway) {
    try {
      return new ControlServer(host, new WorkspaceRequests(host, gateway.workspaces()).handlers());
    } catch (ConfigException e) {
      say(String.valueOf(e.getMessage()));
      return null;
    }
  }

  private List<String> tokens() {
    List<String> tokens = new ArrayList<>();
    Installation.variable("AEGIS_TOKEN").map(String::strip).ifPresent(tokens::add);
    if (tokenFile != null) {
      try {
        List<String> listed =
            Files.readString(tokenFile)
                .replace("\uFEFF", "")
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .toList();
        if (listed.isEmpty()) {
          throw new ConfigException(
              tokenFile + " holds no token. Add one: openssl rand -hex 32 >> " + tokenFile);
        }
        tokens.addAll(listed);
      } catch (IOException e) {
        throw new ConfigException(
            tokenFile
                + " is missing, closed to this user, or not UTF-8. Name a file with a token on each"
                + " line",
            e);
      }
    }
    return tokens;
  }
}
