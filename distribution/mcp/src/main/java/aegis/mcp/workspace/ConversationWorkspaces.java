package aegis.mcp.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.command.ToolResult;
import aegis.mcp.command.WorkspaceTool;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.wire.Protocol;
import aegis.workspace.Step;
import aegis.workspace.Workspace;
import aegis.workspace.WorkspaceAccess;
import aegis.workspace.WorkspaceException;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The workspaces of one conversation: one for each configured tool that needs one, made at its
 * first call. When the conversation ends, those that hold staged changes are kept for the operator.
 */
public final class ConversationWorkspaces implements AutoCloseable {
  private static final int MAX_STEM = 40;

  private record Held(Workspace workspace, Capability capability) {}

  private final Workspaces all;
  private final Conversation conversation;
  private final GatewayNotices notices;
  private final Map<String, Held> held = new HashMap<>();
  private final Map<Workspace, Map<Integer, Integer>> announcedPorts = new HashMap<>();

  /** Keeps two edits of one file from losing one of them. */
  private final Object editing = new Object();

  private boolean closed;

  public ConversationWorkspaces(Workspaces all, Conversation conversation, GatewayNotices notices) {
    this.all = all;
    this.conversation = conversation;
    this.notices = notices;
  }

  /** Returns the bytes of memory that a call may need beside its arguments. */
  public static long memoryFor(String item) {
    boolean readsFile =
        !item.isEmpty()
            && Set.of(WorkspaceTool.READ_FILE, WorkspaceTool.EDIT_FILE)
                .contains(WorkspaceTool.of(item));
    return item.isEmpty() || readsFile ? 4L * WorkspaceFileTools.MAX_FILE_BYTES : 1 << 20;
  }

  /**
   * Answers a call. Interrupting the thread kills its step.
   *
   * @param item one of a workspace's tools, or an empty string for a command that needs a workspace
   */
  public ObjectNode call(
      CatalogEntry entry, String item, Capability capability, JsonNode arguments) {
    try {
      if (item.isEmpty()) {
        Request request = entry.schema().request(arguments);
        Step step = commandStep(entry.tool(), conversation.command(capability, request), request);
        return use(entry, capability, workspace -> ToolResult.of(workspace.run(step)));
      }
      WorkspaceTool tool = WorkspaceTool.of(item);
      tool.check(arguments);
      return use(entry, capability, workspace -> call(tool, workspace, arguments));
    } catch (IllegalArgumentException | IOException e) {
      conversation.refused(entry.name(), Protocol.CALL_TOOL, "the arguments do not fit the tool");
      return ToolResult.error(String.valueOf(e.getMessage()));
    }
  }

  private interface Use {
    ObjectNode of(WorkspaceAccess workspace) throws IOException;
  }

  private ObjectNode use(CatalogEntry entry, Capability capability, Use use) {
    Workspace workspace;
    try {
      workspace = workspaceFor(entry, capability);
    } catch (ConfigException e) {
      notices.report(String.valueOf(e.getMessage()));
      return ToolResult.error("the workspace could not be made; the operator can see why");
    }
    try {
      return ToolResult.withNotes(use.of(workspace.access()), newPorts(workspace));
    } catch (WorkspaceException | IOException | IllegalArgumentException e) {
      return ToolResult.error(String.valueOf(e.getMessage()));
    }
  }

  /** A command's output is collected whole, so it gets the share of memory that a file does. */
  private static Step commandStep(Tool tool, List<String> command, Request request)
      throws IOException {
    Step step =
        Step.of(command)
            .withInput(request.input().readAllBytes())
            .withOutput(WorkspaceFileTools.MAX_FILE_BYTES);
    return tool.workspace().hasTerminal() ? step.withTerminal(24, 80, "xterm") : step;
  }

  private ObjectNode call(WorkspaceTool tool, WorkspaceAccess workspace, JsonNode arguments)
      throws IOException {
    String path = arguments.path("path").asText();
    String tag = arguments.path("tag").asText();
    return switch (tool) {
      case SHELL ->
          ToolResult.of(
              workspace.shell(
                  arguments.path("command").asText(),
                  Optional.of(arguments.path("timeout"))
                      .filter(JsonNode::isNumber)
                      .map(seconds -> Duration.ofSeconds(seconds.asInt()))));
      case READ_FILE ->
          WorkspaceFileTools.read(
              workspace,
              path,
              arguments.path("offset").asInt(1),
              arguments.path("limit").asInt(Integer.MAX_VALUE));
      case WRITE_FILE -> {
        synchronized (editing) {
          workspace.writeFile(path, arguments.path("content").asText().getBytes(UTF_8));
        }
        yield ToolResult.text("wrote " + path, List.of());
      }
      case EDIT_FILE -> {
        synchronized (editing) {
          yield WorkspaceFileTools.edit(
              workspace,
              path,
              arguments.path("old_text").asText(),
              arguments.path("new_text").asText(),
              arguments.path("replace_all").asBoolean());
        }
      }
      case DIFF -> {
        String diff = workspace.diff();
        yield ToolResult.text(diff.isEmpty() ? "no change is staged" : diff, List.of());
      }
      case SNAPSHOT -> {
        workspace.snapshot(tag);
        yield ToolResult.text("saved the snapshot " + tag, List.of());
      }
      case RESTORE -> {
        workspace.restore(tag);
        yield ToolResult.text(
            "restored the snapshot " + tag + ". All processes have ended", List.of());
      }
    };
  }

  /** A change to the config keeps the conversation's files, unless it stages other folders. */
  private synchronized Workspace workspaceFor(CatalogEntry entry, Capability capability) {
    if (closed) {
      throw new ConfigException("a call came after its conversation had ended");
    }
    Held before = held.get(entry.name());
    Workspace workspace =
        before == null || !before.workspace().isOpen() ? null : before.workspace();
    if (before != null && workspace != null) {
      if (!conversation.isSevered(before.capability())) {
        return workspace;
      }
      if (!workspace.regrant(entry.tool(), capability)) {
        release(workspace);
        workspace = null;
      }
    }
    if (workspace == null) {
      String stem = entry.name().replaceAll("\\W", "_");
      String name =
          "%s-%06x"
              .formatted(
                  stem.substring(0, Math.min(stem.length(), MAX_STEM)),
                  ThreadLocalRandom.current().nextInt(1 << 24));
      workspace = all.create(name, entry.tool(), conversation, capability);
      notices.inform(
          "conversation \"%s\" works in the workspace %s".formatted(conversation.name(), name));
    }
    held.put(entry.name(), new Held(workspace, capability));
    return workspace;
  }

  /** Returns the open workspace of each configured tool that has made one, by the tool's key. */
  public synchronized Map<String, Workspace> open() {
    Map<String, Workspace> open = new HashMap<>();
    held.forEach((tool, each) -> open.put(tool, each.workspace()));
    open.values().removeIf(workspace -> !workspace.isOpen());
    return open;
  }

  /** The model is told each address once, so that it can pass that on to a person. */
  private synchronized List<String> newPorts(Workspace workspace) {
    Map<Integer, Integer> ports = workspace.ports();
    if (ports.isEmpty() || ports.equals(announcedPorts.put(workspace, ports))) {
      return List.of();
    }
    return ports.entrySet().stream()
        .map(
            port ->
                "a server on port %d can be reached at 127.0.0.1:%d of the operator's machine"
                    .formatted(port.getKey(), port.getValue()))
        .toList();
  }

  private void release(Workspace workspace) {
    announcedPorts.remove(workspace);
    String name = workspace.name();
    try (workspace) {
      workspace.stop();
      if (workspace.changes().isEmpty()) {
        all.remove(name);
        return;
      }
    } catch (ConfigException e) {
      notices.inform(String.valueOf(e.getMessage()));
    }
    notices.inform(
        "conversation \"%s\" has left staged changes. To review them: aegis workspace diff %s"
            .formatted(conversation.name(), name));
  }

  @Override
  public synchronized void close() {
    closed = true;
    held.values().stream().map(Held::workspace).filter(Workspace::isOpen).forEach(this::release);
    held.clear();
  }
}
