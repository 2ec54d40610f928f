package aegis.cli;

import aegis.api.Label;
import aegis.host.Aegis;
import aegis.workspace.WorkspaceStatus;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists the workspaces of the state folder, whichever process holds them. */
@Command(name = "list", description = "Show each workspace, with its state.")
final class WorkspaceListCommand extends Subcommand {
  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  int execute() {
    List<WorkspaceStatus> all;
    try (Aegis host = Installation.host();
        Workspaces workspaces = Workspaces.of(host)) {
      all = workspaces.list();
    }
    if (json) {
      JsonPrinter.print(
          out -> JsonPrinter.objects(out, "workspaces", all, one -> fields -> write(one, fields)));
    } else if (all.isEmpty()) {
      say("there is no workspace. Make one: aegis workspace create NAME --stage .");
    } else {
      Table table = new Table().add("NAME", "STATE", "STAGED", "SNAPSHOTS", "PORTS", "SECRECY");
      for (WorkspaceStatus one : all) {
        List<String> ports =
            one.ports().entrySet().stream()
                .map(port -> port.getValue() + ":" + port.getKey())
                .toList();
        table.add(
            one.name(),
            state(one),
            cell(one.staged()),
            cell(one.snapshots()),
            cell(ports),
            cell(one.label().orElse(Label.empty()).secrecy()));
      }
      table.print("");
      all.forEach(one -> one.problem().ifPresent(problem -> say(one.name() + ": " + problem)));
    }
    return 0;
  }

  private static String state(WorkspaceStatus workspace) {
    if (workspace.isRunning()) {
      return "running";
    }
    return workspace.label().isEmpty() ? "damaged" : "stopped";
  }

  private static String cell(Collection<?> values) {
    return values.isEmpty()
        ? "-"
        : values.stream().map(Object::toString).collect(Collectors.joining(","));
  }

  private static void write(WorkspaceStatus workspace, JsonGenerator json) throws IOException {
    json.writeStringField("name", workspace.name());
    json.writeStringField("state", state(workspace));
    JsonPrinter.strings(json, "staged", workspace.staged());
    JsonPrinter.strings(json, "snapshots", workspace.snapshots());
    JsonPrinter.objects(
        json,
        "ports",
        workspace.ports().entrySet(),
        port ->
            fields -> {
              fields.writeNumberField("port", port.getKey());
              fields.writeNumberField("hostPort", port.getValue());
            });
    if (workspace.label().isPresent()) {
      OutcomeJson.label(json, workspace.label().get());
    }
    if (workspace.problem().isPresent()) {
      json.writeStringField("problem", workspace.problem().get());
    }
  }
}
