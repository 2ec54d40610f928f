package aegis.daemon;

import static java.util.Objects.requireNonNull;

import aegis.daemon.control.ControlConnection;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.workspace.Change;
import aegis.workspace.Step;
import aegis.workspace.StepResult;
import aegis.workspace.Workspace;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Answers the operator's requests about workspaces. It uses a workspace that its process already
 * holds, such as a conversation's. It opens any other, and holds that for as long as it runs or is
 * in use.
 */
public final class WorkspaceRequests {
  private interface Action {
    void perform(Workspace workspace, JsonNode request, ControlConnection client, ObjectNode result)
        throws IOException, InterruptedException;
  }

  private final Aegis host;
  private final Workspaces workspaces;

  /** The workspaces that were opened for requests, each with how many are using it. */
  private final Map<Workspace, Integer> opened = new HashMap<>();

  private final Map<Workspace, Conversation> conversations = new HashMap<>();

  public WorkspaceRequests(Aegis host, Workspaces workspaces) {
    this.host = host;
    this.workspaces = workspaces;
  }

  public Map<String, ControlServer.Handler> handlers() {
    Map<String, Action> actions = new HashMap<>();
    actions.put("start", (workspace, request, client, result) -> start(workspace, result));
    actions.put("exec", WorkspaceRequests::exec);
    actions.put("diff", WorkspaceRequests::diff);
    actions.put("apply", WorkspaceRequests::apply);
    actions.put("stop", (workspace, request, client, result) -> workspace.stop());
    actions.put("discard", (workspace, request, client, result) -> workspace.discard());
    actions.put(
        "snapshot", (workspace, request, client, result) -> workspace.snapshot(argument(request)));
    actions.put(
        "remove-snapshot",
        (workspace, request, client, result) -> workspace.removeSnapshot(argument(request)));
    actions.put(
        "restore", (workspace, request, client, result) -> workspace.restore(argument(request)));
    actions.put("fork", (workspace, request, client, result) -> workspace.fork(argument(request)));
    Map<String, ControlServer.Handler> handlers = new HashMap<>();
    actions.forEach(
        (name, action) ->
            handlers.put(
                "workspace " + name, (request, client) -> perform(action, request, client)));
    handlers.put(
        "workspace remove",
        (request, client) -> {
          workspaces.remove(request.path("name").asText());
          return ControlFrame.object();
        });
    return handlers;
  }

  private static String argument(JsonNode request) {
    return request.path("argument").asText();
  }

  private JsonNode perform(Action action, JsonNode request, ControlConnection client)
      throws IOException, InterruptedException {
    Workspace workspace = acquire(request.path("name").asText());
    try {
      ObjectNode result = ControlFrame.object();
      action.perform(workspace, request, client, result);
      workspace.label().secrecy().forEach(result.putArray("secrecy")::add);
      return result.put("running", workspace.isRunning());
    } finally {
      release(workspace);
    }
  }

  private synchronized Workspace acquire(String name) {
    Workspace workspace = workspaces.find(name).orElse(null);
    if (workspace == null) {
      Conversation conversation = host.newConversation("workspace " + name);
      workspace = workspaces.open(name, conversation);
      conversations.put(workspace, conversation);
      opened.put(workspace, 0);
    }
    opened.computeIfPresent(workspace, (same, users) -> users + 1);
    return workspace;
  }

  private synchronized void release(Workspace workspace) {
    opened.computeIfPresent(workspace, (same, users) -> users - 1);
    closeStopped();
  }

  /** Lets go of the workspaces that have stopped, and returns the names of the others. */
  public synchronized List<String> closeStopped() {
    for (Workspace workspace : List.copyOf(opened.keySet())) {
      if (!workspace.isRunning() && opened.remove(workspace, 0)) {
        workspace.close();
        requireNonNull(conversations.remove(workspace)).close();
      }
    }
    return opened.keySet().stream().map(Workspace::name).sorted().toList();
  }

  private static void start(Workspace workspace, ObjectNode result) {
    workspace.start();
    ObjectNode ports = result.putObject("ports");
    workspace.ports().forEach((port, hostPort) -> ports.put(port.toString(), hostPort));
  }

  private static void exec(
      Workspace workspace, JsonNode request, ControlConnection client, ObjectNode result)
      throws InterruptedException {
    Step step = Step.of(request.path("command").valueStream().map(JsonNode::asText).toList());
    if (request.path("joined").asBoolean()) {
      step = step.withJoinedOutput();
    }
    if (request.has("millis")) {
      step = step.withTime(Duration.ofMillis(request.path("millis").asLong()));
    }
    if (request.has("term")) {
      step =
          step.withTerminal(
              request.path("rows").asInt(),
              request.path("columns").asInt(),
              request.path("term").asText());
    }
    // The operator is told the cause of a failure to start, which a step's result hides.
    workspace.start();
    StepResult ended = new StepForwarder(workspace.access().start(step), client).forward();
    result
        .put("status", ended.status())
        .put("message", ended.message())
        .put("completed", ended.kind() == StepResult.Kind.COMPLETED);
    ended.notes().forEach(result.putArray("notes")::add);
  }

  private static void diff(
      Workspace workspace, JsonNode request, ControlConnection client, ObjectNode result)
      throws IOException {
    if (request.path("json").asBoolean()) {
      send(workspace.changes(), client);
    } else {
      try (OutputStream out = new BufferedOutputStream(client.stream(ControlFrame.Type.STDOUT))) {
        workspace.diff(out);
      }
    }
  }

  private static void apply(
      Workspace workspace, JsonNode request, ControlConnection client, ObjectNode result)
      throws IOException {
    List<String> excluded = request.path("exclude").valueStream().map(JsonNode::asText).toList();
    send(workspace.apply(excluded, request.path("force").asBoolean()), client);
  }

  private static void send(List<Change> changes, ControlConnection client) throws IOException {
    for (Change change : changes) {
      ObjectNode item =
          ControlFrame.object()
              .put("path", change.path())
              .put("change", change.kind().name().toLowerCase(Locale.ROOT));
      if (change.isConflict()) {
        item.put("conflict", true);
      }
      change.warnings().forEach(warning -> item.withArrayProperty("warnings").add(warning));
      client.send(ControlFrame.of(ControlFrame.Type.ITEM, item));
    }
  }
}
