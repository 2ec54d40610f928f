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

/** Who is to hear of which changes: a legacy client, or one subscription of a modern client. */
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

  /** Returns the resources that it follows, by the URI that the client uses. It can be changed. */
  public Map<String, Resource> resources() {
    return resources;
  }

  void changed(ListKind listing) {
    if (lists.stream().anyMatch(wanted -> wanted.changed.equals(listing.changed))) {
      sink.accept(RpcMessage.calling(listing.changed, Json.object()));
    }
  }

  /** An update may be of a part of the resource that was subscribed to. */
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
