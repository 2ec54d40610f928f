package aegis.cli;

import aegis.cli.relay.StandardOutput;
import aegis.cli.terminal.EscapingOutputStream;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows a workspace's staged changes. */
@Command(name = "diff", description = "Show what apply would change, as a unified diff.")
final class WorkspaceDiffCommand extends WorkspaceCommand.OnOne {
  @Option(names = "--json", description = "Print one JSON object that lists the changes.")
  private boolean json;

  @Override
  int execute() throws IOException {
    // A tool wrote these bytes, and a pipe may end at a terminal. Only a file gets them as they
    // are.
    OutputStream out =
        Files.isRegularFile(Path.of("/proc/self/fd/1"))
            ? StandardOutput.out()
            : new EscapingOutputStream(StandardOutput.out());
    List<String> changes = new ArrayList<>();
    AtomicBoolean isEmpty = new AtomicBoolean(true);
    JsonNode result;
    try (HostConnection host = HostConnection.toManage(name)) {
      ObjectNode request = HostConnection.request("diff", name).put("json", json);
      try {
        result =
            host.client()
                .call(
                    request,
                    frame -> {
                      isEmpty.set(false);
                      if (json) {
                        changes.add(frame.json().toString());
                      } else {
                        out.write(frame.payload());
                      }
                    });
      } catch (IOException e) {
        StandardOutput.describeFailure("stdout", e).ifPresent(Subcommand::say);
        return 1;
      }
    }
    if (json) {
      JsonPrinter.print(
          fields -> {
            fields.writeArrayFieldStart("changes");
            for (String change : changes) {
              fields.writeRawValue(change);
            }
            fields.writeEndArray();
          });
    } else if (!isEmpty.get()) {
      saySecrecy(result);
      if (result.path("running").asBoolean()) {
        say(
            "its processes can still change these files. To prevent that: aegis workspace stop "
                + name);
      }
    }
    return 0;
  }

  static void saySecrecy(JsonNode result) {
    List<String> tags = result.path("secrecy").valueStream().map(JsonNode::asText).toList();
    if (!tags.isEmpty()) {
      say(
          "these files may hold data tagged "
              + String.join(", ", tags)
              + ". Once applied, they carry no label");
    }
  }
}
