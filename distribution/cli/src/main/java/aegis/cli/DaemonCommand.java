package aegis.cli;

import aegis.daemon.Daemon;
import aegis.daemon.control.ControlClient;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Starts, stops or describes the daemon. */
@Command(
    name = "daemon",
    description =
        "Manage the process that holds running workspaces, and makes run and call start faster.",
    customSynopsis = "aegis daemon start [--foreground] | stop | status",
    footer = "%nExit status of status: 0 if the daemon runs, and otherwise 1.")
final class DaemonCommand extends Subcommand {
  private static final String IDLE_VARIABLE = "AEGIS_DAEMON_IDLE";
  private static final String DEFAULT_IDLE_SECONDS = "60";

  @Parameters(paramLabel = "ACTION", description = "start, stop or status.")
  private String action = "";

  @Option(
      names = "--foreground",
      description = "With start: be the daemon, as under a service manager.")
  private boolean foreground;

  @Override
  int execute() throws IOException, InterruptedException {
    if (foreground && !action.equals("start")) {
      return misused("--foreground is for aegis daemon start");
    }
    return switch (action) {
      case "start" -> foreground ? serve() : start();
      case "stop" -> stop();
      case "status" -> status();
      default ->
          misused("daemon has no action \"" + action + "\". Choose from: start, stop, status");
    };
  }

  private static int serve() throws IOException, InterruptedException {
    String seconds = Installation.variable(IDLE_VARIABLE).orElse(DEFAULT_IDLE_SECONDS);
    if (!seconds.matches("[1-9]\\d{0,8}")) {
      throw new ConfigException(
          IDLE_VARIABLE + "=" + seconds + " cannot be used. Give a number of seconds, or unset it");
    }
    try (Aegis host =
        Installation.builder()
            .maxWarm(RecentCommands.MAX_SANDBOXES)
            .notices(notice -> say(notice.text()))
            .build()) {
      Runtime.getRuntime().addShutdownHook(new Thread(host::close));
      if (!Daemon.run(host, new DaemonCalls(host), Duration.ofSeconds(Long.parseLong(seconds)))) {
        say("a daemon is already running");
      }
    }
    return 0;
  }

  /** A daemon that a workspace starts is not warmed up, since it may never serve a call. */
  private static int start() throws IOException, InterruptedException {
    try (ControlClient daemon = HostConnection.startDaemon()) {
      if (daemon.answers("daemon warm up")) {
        daemon.call(ControlClient.request("daemon warm up"), frame -> {});
      }
    }
    return status();
  }

  private static int stop() throws IOException {
    Optional<ControlClient> running = HostConnection.finder().daemon();
    if (running.isEmpty()) {
      say("the daemon is not running");
      return 0;
    }
    try (ControlClient daemon = running.get()) {
      daemon.call(ControlClient.request("daemon stop"), frame -> {});
    }
    return 0;
  }

  private static int status() throws IOException {
    Optional<ControlClient> running = HostConnection.finder().daemon();
    if (running.isEmpty()) {
      System.out.println("The daemon is not running.");
      return 1;
    }
    return print(running.get());
  }

  private static int print(ControlClient daemon) throws IOException {
    try (daemon) {
      JsonNode status = daemon.call(ControlClient.request("daemon status"), frame -> {});
      List<String> names = status.path("workspaces").valueStream().map(JsonNode::asText).toList();
      System.out.printf(
          "The daemon is running as pid %d, with Aegis %s. It holds %s.%nCalls served: %d%n",
          daemon.pid(),
          daemon.version(),
          names.isEmpty() ? "no workspace" : String.join(", ", names),
          status.path("served").asLong());
    }
    return 0;
  }
}
