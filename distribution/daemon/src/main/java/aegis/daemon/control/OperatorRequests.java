package aegis.daemon.control;

import aegis.host.Aegis;
import aegis.workspace.Workspace;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The requests behind {@code ps} and {@code revoke}, which every gateway and the daemon answer. */
public final class OperatorRequests {
  private OperatorRequests() {}

  /** Takes what describes this host as an object of lists. */
  public static Map<String, ControlServer.Handler> handlers(
      Aegis host, Supplier<ObjectNode> status) {
    RevokedTools revoked = new RevokedTools(host.state());
    return Map.of(
        "status",
        (request, client) -> sendLists(status.get(), client),
        "ps",
        (request, client) -> {
          recordLater(host, "ps");
          return sendLists(status.get(), client);
        },
        "revoke",
        (request, client) -> {
          String tool = request.path("tool").asText();
          revoked.addIfUnstored(tool);
          host.revoke(tool);
          return sendLists(status.get(), client);
        },
        "restore",
        (request, client) ->
            ControlFrame.object().put("found", revoked.remove(request.path("tool").asText())));
  }

  /** Describes the daemon, in which each running workspace is a conversation. */
  public static ObjectNode statusOf(Workspaces workspaces, List<String> running) {
    ObjectNode status = ControlFrame.object();
    ArrayNode conversations = status.putArray("conversations");
    for (Workspace workspace :
        running.stream().flatMap(name -> workspaces.find(name).stream()).toList()) {
      ObjectNode label =
          conversations
              .addObject()
              .put("name", "workspace " + workspace.name())
              .put("user", "")
              .put("sessions", 1)
              .put("lasting", false)
              .putObject("label");
      workspace.label().secrecy().forEach(label.putArray("secrecy")::add);
      workspace.label().taints().forEach(label.putArray("taints")::add);
    }
    return status;
  }

  /** Audits a look at the host. The operator must not have to wait for the log to see it. */
  public static void recordLater(Aegis host, String operation) {
    ControlServer.start(
        () -> {
          try {
            host.conversation().recordOperator("", operation);
          } catch (UncheckedIOException e) {
            host.notice(operation + " could not be audited: " + e.getMessage());
          }
        });
  }

  /** Sends each item in a frame of its own, since all together may be too long for one. */
  public static JsonNode sendLists(ObjectNode lists, ControlConnection client) throws IOException {
    for (Map.Entry<String, JsonNode> list : lists.properties()) {
      for (JsonNode item : list.getValue()) {
        client.send(
            ControlFrame.of(
                ControlFrame.Type.ITEM,
                ControlFrame.object().put("list", list.getKey()).set("item", item)));
      }
    }
    return ControlFrame.object();
  }
}
