package aegis.cli;

import aegis.cli.terminal.ControlCodes;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Applies a workspace's staged changes, and lists them. */
@Command(
    name = "apply",
    description =
        "Write the staged changes to the real folders, all or none. It ends the processes.")
final class WorkspaceApplyCommand extends WorkspaceCommand.OnOne {
  @Option(
      names = "--exclude",
      paramLabel = "PATH",
      description = "Leave a file or folder staged. Name it as the diff does. Repeatable.")
  private List<String> excluded = new ArrayList<>();

  @Option(names = "--force", description = "Overwrite files that you have changed meanwhile.")
  private boolean force;

  @Override
  int execute() throws IOException {
    ObjectNode request = HostConnection.request("apply", name).put("force", force);
    excluded.forEach(request.putArray("exclude")::add);
    List<JsonNode> changes = new ArrayList<>();
    JsonNode result;
    try (HostConnection host = HostConnection.toManage(name)) {
      result = host.client().call(request, frame -> changes.add(frame.json()));
    }
    Table table = new Table();
    changes.forEach(
        change -> table.add(change.path("change").asText(), change.path("path").asText()));
    table.print("");
    for (JsonNode change : changes) {
      change
          .path("warnings")
          .forEach(
              warning ->
                  say(
                      "warning: "
                          + ControlCodes.escape(change.path("path").asText())
                          + ": "
                          + warning.asText()));
    }
    if (changes.isEmpty()) {
      say("there was nothing to apply");
    } else {
      WorkspaceDiffCommand.saySecrecy(result);
    }
    return 0;
  }
}
