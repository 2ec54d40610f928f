package aegis.mcp.connection;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The requests that a server may send to the client. Each kind must be granted in the config. */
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

  /**
   * Returns the client capability that a method needs, or nothing if a server may never call it.
   */
  public static Optional<String> kind(String method) {
    return Optional.ofNullable(KINDS.get(method));
  }

  /**
   * Returns the client's capabilities as a server is told them. Only granted kinds and known
   * feature names are copied, because they are sent without a flow check.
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

  /** Returns every capability, for when the client's own are not known. */
  public static ObjectNode all() {
    ObjectNode all = Json.object();
    KINDS.values().forEach(all::putObject);
    return all;
  }
}
