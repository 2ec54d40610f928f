package aegis.mcp.connection;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** What a server may ask of the client. Each is authority, which only the config grants. */
public final class AllowedServerRequests {
  private static final Map<String, String> KINDS =
      Map.of(
          "sampling/createMessage",
          "sampling",
          "elicitation/create",
          "elicitation",
          "roots/list",
          "roots");
  private static final List<String> FEATURES = List.of("context", "tools", "form", "url");

  private AllowedServerRequests() {}

  /** Returns every capability that a server can ask for. */
  public static Set<String> kinds() {
    return Set.copyOf(KINDS.values());
  }

  /** Returns the capability that a method needs, if it is one that a server can ask at all. */
  public static Optional<String> kind(String method) {
    return Optional.ofNullable(KINDS.get(method));
  }

  /**
   * Returns what to tell a server of a client's capabilities: the granted ones, in words of the
   * gateway's own, since they are sent without a flow check.
   */
  public static ObjectNode announced(JsonNode capabilities, Set<String> granted) {
    ObjectNode announced = Json.object();
    for (String kind : new TreeSet<>(granted)) {
      JsonNode offered = capabilities.path(kind);
      if (offered.isObject()) {
        ObjectNode features = announced.putObject(kind);
        FEATURES.stream().filter(offered::has).forEach(features::putObject);
        if (offered.path("listChanged").booleanValue()) {
          features.put("listChanged", true);
        }
      }
    }
    return announced;
  }

  /** Returns the capabilities to assume when there is no one client to go by. */
  public static ObjectNode all() {
    ObjectNode all = Json.object();
    KINDS.values().forEach(all::putObject);
    return all;
  }
}
