package aegis.cli;

import aegis.daemon.HostFinder;
import aegis.daemon.WorkspaceRequests;
import aegis.daemon.control.ControlClient;
import aegis.daemon.control.ControlServer;
import aegis.host.Aegis;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A connection to the host that can act on a workspace: its holder, the daemon, or this process.
 */
final class HostConnection implements AutoCloseable {
  private final ControlClient client;
  private final Runnable cleanUp;

  private HostConnection(ControlClient client, Runnable cleanUp) {
    this.client = client;
    this.cleanUp = cleanUp;
  }

  static HostFinder finder() {
    return new HostFinder(Aegis.builder().privateFolder());
  }

  /** For a request that leaves the workspace running. It starts the daemon as needed. */
  static HostConnection toRun(String name) throws IOException, InterruptedException {
    Optional<ControlClient> holder = finder().holderOf(name);
    return new HostConnection(holder.isPresent() ? holder.get() : startDaemon(), () -> {});
  }

  /** For any other request, which this process answers itself if nobody holds the workspace. */
  static HostConnection toManage(String name) throws IOException {
    Optional<ControlClient> other = finder().holderOf(name);
    if (other.isEmpty()) {
      other = finder().daemon().map(ControlClient::requireSameVersion);
    }
    if (other.isPresent()) {
      return new HostConnection(other.get(), () -> {});
    }
    Aegis host = Installation.host();
    Workspaces workspaces = Workspaces.of(host);
    ControlServer server =
        new ControlServer(host, new WorkspaceRequests(host, workspaces).handlers());
    return new HostConnection(
        ControlClient.connect(server.path()).orElseThrow(),
        () -> {
          server.close();
          workspaces.close();
          host.close();
        });
  }

  static ControlClient startDaemon() throws IOException, InterruptedException {
    return finder().startDaemon(HostConnection::daemonCommand);
  }

  /** In a session of its own, the daemon gets no signal from this terminal. */
  private static ProcessBuilder daemonCommand() {
    String launcher = Installation.home().resolve("bin/aegis").toString();
    ProcessBuilder command =
        new ProcessBuilder("setsid", launcher, "daemon", "start", "--foreground")
            .directory(new File("/"));
    for (String variable : List.of("AEGIS_STATE", "AEGIS_PLUGINS", "AEGIS_GUEST_KERNEL")) {
      Installation.variable(variable)
          .ifPresent(
              path ->
                  command.environment().put(variable, Path.of(path).toAbsolutePath().toString()));
    }
    return command;
  }

  ControlClient client() {
    return client;
  }

  static ObjectNode request(String action, String name) {
    return ControlClient.request("workspace " + action).put("name", name);
  }

  @Override
  public void close() {
    client.close();
    cleanUp.run();
  }
}
