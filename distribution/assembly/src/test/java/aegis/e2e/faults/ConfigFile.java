package aegis.e2e.faults;

import static aegis.e2e.faults.McpClient.JSON;

import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The host's config: a valid one, plus the edits that are currently applied. */
final class ConfigFile {
  /** The name of a tool that is there only to be broken, and of the folder that it is granted. */
  static final String SPARE = "spare";

  private final UserWorkspace here;
  private final List<TestTool> tools;
  private final int port;
  private final List<Consumer<ObjectNode>> edits = new ArrayList<>();
  private boolean parsable = true;

  /** Writes the config. Tools are granted the port, if their rung has a network. */
  ConfigFile(UserWorkspace here, List<TestTool> tools, int port) throws IOException {
    this.here = here;
    this.tools = tools;
    this.port = port;
    here.mkdir(SPARE);
    write();
  }

  Path path() {
    return here.path("aegis.yaml");
  }

  /** Applies an edit to the object that holds the tools. The new file is in place on return. */
  void apply(Consumer<ObjectNode> edit) throws IOException {
    edits.add(edit);
    write();
  }

  void undo(Consumer<ObjectNode> edit) throws IOException {
    edits.remove(edit);
    write();
  }

  void setParsable(boolean parsable) throws IOException {
    this.parsable = parsable;
    write();
  }

  boolean isParsable() {
    return parsable;
  }

  boolean lists(TestTool tool) {
    return entries().has(tool.name());
  }

  private void write() throws IOException {
    String text = JSON.createObjectNode().set("tools", entries()).toPrettyString();
    Path next = here.write("next.yaml", parsable ? text : text.substring(0, text.length() / 2));
    Files.move(next, path(), StandardCopyOption.ATOMIC_MOVE);
  }

  private ObjectNode entries() {
    ObjectNode entries = JSON.createObjectNode();
    entries.putObject(SPARE).put("command", "true").put("read", SPARE);
    tools.forEach(tool -> describe(tool, entries.putObject(tool.name())));
    edits.forEach(edit -> edit.accept(entries));
    return entries;
  }

  private void describe(TestTool tool, ObjectNode entry) {
    ArrayNode rungs = entry.putArray("rung").add(tool.rung().id);
    if (tool.kind() == TestTool.Kind.FALLBACK) {
      rungs.add(TestRung.PROCESS.id);
    }
    boolean hasNetwork = tool.rung() != TestRung.LANDLOCK;
    if (hasNetwork) {
      entry.put("network", "127.0.0.1:" + port);
    }
    ArrayNode command = JSON.createArrayNode().add("./tool").add(hasNetwork ? "" + port : "0");
    if (tool.kind() == TestTool.Kind.SERVER) {
      entry.set("mcp", command.add("serve"));
    } else {
      entry.set("command", command.add("{mode}").add("{token}"));
      ObjectNode parameters = entry.putObject("parameters");
      parameters.putObject("mode").put("type", "string");
      parameters.putObject("token").put("type", "string");
    }
    entry.put("write", Heartbeats.FOLDER).put("warm", warmSandboxes(tool));
    entry.putObject("limits").put("time", tool.timeLimit().toMillis() + "ms");
  }

  private static int warmSandboxes(TestTool tool) {
    if (tool.kind() != TestTool.Kind.WARM) {
      return 0;
    }
    return tool.rung() == TestRung.PROCESS ? 4 : 1;
  }
}
