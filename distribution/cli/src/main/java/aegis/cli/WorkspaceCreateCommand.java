package aegis.cli;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.workspace.Workspaces;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Stores a workspace with this process's folder and variables, and has the daemon start it. */
@Command(
    name = "create",
    description = "Make a workspace, and start it.",
    footer = "%nThe time and output limits are for each step. Any limit may be \"none\".")
final class WorkspaceCreateCommand extends Subcommand {
  @Parameters(paramLabel = "NAME", description = "The new workspace's name.")
  private String name = "";

  @Mixin private ToolFlags flags = new ToolFlags();
  @Mixin private WorkspaceFlags workspaceFlags = new WorkspaceFlags();

  @Override
  int execute() throws IOException, InterruptedException {
    Tool.Builder builder = flags.addTo(Tool.builder(ToolFlags.nameOf(name)).workspace());
    Tool tool = workspaceFlags.addTo(builder).build();
    for (String variable : tool.hostVariables().values()) {
      ArgumentEncoding.requireVariable(variable);
    }
    try (Aegis host = Installation.host();
        Workspaces workspaces = Workspaces.of(host)) {
      workspaces.create(name, tool, host.newConversation("workspace " + name)).close();
      try (HostConnection daemon = HostConnection.toRun(name)) {
        Map<Integer, Integer> ports = new TreeMap<>();
        daemon
            .client()
            .call(HostConnection.request("start", name), frame -> {})
            .path("ports")
            .forEachEntry((port, hostPort) -> ports.put(Integer.valueOf(port), hostPort.asInt()));
        RelayedRun.sayPorts(ports);
      } catch (ConfigException | IOException e) {
        workspaces.remove(name);
        throw e;
      }
    }
    return 0;
  }
}
