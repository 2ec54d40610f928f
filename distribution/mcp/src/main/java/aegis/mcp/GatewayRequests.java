package aegis.mcp;

import static java.util.Objects.requireNonNull;

import aegis.daemon.WorkspaceRequests;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import aegis.daemon.control.OperatorRequests;
import aegis.host.Aegis;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.Map;

/** Connects a gateway to its control socket. */
public final class GatewayRequests {
  private GatewayRequests() {}

  public static Map<String, ControlServer.Handler> handlers(Aegis host, Gateway gateway) {
    GatewayControl control = gateway.control();
    Map<String, ControlServer.Handler> handlers =
        new HashMap<>(new WorkspaceRequests(host, gateway.workspaces()).handlers());
    handlers.putAll(OperatorRequests.handlers(host, control::status));
    ControlServer.Handler restore = requireNonNull(handlers.get("restore"));
    handlers.put(
        "restore",
        (request, client) -> {
          JsonNode result = restore.handle(request, client);
          control.awaitOffered(request.path("tool").asText());
          return result;
        });
    handlers.put(
        "approvals",
        (request, client) -> {
          OperatorRequests.recordLater(host, "approvals list");
          ObjectNode lists = ControlFrame.object();
          lists.putArray("approvals").addAll(control.approvals());
          return OperatorRequests.sendLists(lists, client);
        });
    handlers.put(
        "decide",
        (request, client) ->
            found(control.decide(request.path("id").asText(), request.path("allow").asBoolean())));
    handlers.put(
        "declassify",
        (request, client) -> {
          long own = ProcessHandle.current().pid();
          return found(
              request.path("pid").asLong(own) == own
                  && control.declassify(
                      request.path("conversation").asText(), request.path("tag").asText()));
        });
    return handlers;
  }

  private static JsonNode found(boolean found) {
    return ControlFrame.object().put("found", found);
  }
}
