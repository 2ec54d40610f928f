package aegis.mcp.client;

import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A receiver of change notifications: a legacy client, or one subscription of a modern client. */
public final class ChangeSubscriber {
  /** A resource, by its server's name and its URI there. */
  public record Resource(String server, String uri) {}

  private final Set<ListKind> lists;
  private final Consumer<RpcMessage> sink;
  private final Map<String, Resource> resources = new ConcurrentHashMap<>();

  public ChangeSubscriber(Collection<ListKind> lists, Consumer<RpcMessage> sink) {
    this.lists = Set.copyOf(lists);
    this.sink = sink;
  }

  /** Returns the mutable map of the subscribed resources, by the URI that the client uses. */
  public Map<String, Resource> resources() {
    return resources;
  }

  void changed(ListKind kind) {
    if (lists.stream().anyMatch(wanted -> wanted.changed.equals(kind.changed))) {
      sink.accept(RpcMessage.ofMethod(kind.changed, Json.object()));
    }
  }

  /** Forwards an update of a subscribed resource, or of a part of one. */
  void updated(String server, RpcMessage update) {
    String uri = update.params().path("uri").asText();
    resources.entrySet().stream()
        .filter(
            entry ->
                entry.getValue().server().equals(server) && uri.startsWith(entry.getValue().uri()))
        .findFirst()
        .ifPresent(
            entry -> {
              RpcMessage copy = update.copy();
              copy.params()
                  .put("uri", entry.getKey() + uri.substring(entry.getValue().uri().length()));
              if (copy.params().get("_meta") instanceof ObjectNode meta) {
                meta.remove(Protocol.SUBSCRIPTION);
              }
              sink.accept(copy);
            });
  }
}
