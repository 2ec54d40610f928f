package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.connection.PendingRequest;
import aegis.mcp.connection.ServerConnection;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Has one server report changes, in the way of its era. */
public final class ChangeSubscription {
  private final ConnectedServer server;
  private final Map<String, PendingRequest> streams = new ConcurrentHashMap<>();

  ChangeSubscription(ConnectedServer server) {
    this.server = server;
  }

  /** A legacy server reports changed lists unasked. */
  void followLists() {
    ObjectNode filter = Json.object();
    ListKind.ANNOUNCED.stream()
        .filter(
            listing ->
                server.dialect().offered().path(listing.capability).path("listChanged").asBoolean())
        .forEach(listing -> filter.put(listing.filter, true));
    if (server.dialect().modern() && !filter.isEmpty()) {
      listen(filter);
    }
  }

  /** Subscribes to a resource. The future fails with an {@link RpcException}. */
  public CompletableFuture<RpcMessage> follow(String uri) {
    return checked(
        "resources/subscribe",
        uri,
        () -> {
          ObjectNode filter = Json.object();
          filter.putArray("resourceSubscriptions").add(uri);
          streams.computeIfAbsent(uri, any -> listen(filter));
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // No client waits for this.
  void resume(String uri) {
    follow(uri);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If the server goes on, its updates are dropped.
  public void unfollow(String uri) {
    checked(
        "resources/unsubscribe",
        uri,
        () -> Optional.ofNullable(streams.remove(uri)).ifPresent(server.link()::cancel));
  }

  /** A URI is the agent's text, so it passes the flow check. */
  private CompletableFuture<RpcMessage> checked(String method, String uri, Runnable inModernEra) {
    Exchange exchange = server.admit(method);
    if (exchange.refusal().isPresent()) {
      return CompletableFuture.failedFuture(
          new RpcException(RpcException.REFUSED, exchange.refusal().get()).reported());
    }
    ServerConnection link = server.link();
    CompletableFuture<RpcMessage> reply;
    if (server.dialect().modern()) {
      inModernEra.run();
      reply = CompletableFuture.completedFuture(RpcMessage.result(link.newId(), Json.object()));
    } else {
      reply = link.ask(RpcMessage.calling(method, Json.object().put("uri", uri)), link.timeLimit());
    }
    return reply.whenComplete(
        (response, failure) -> {
          if (failure == null) {
            RelayedRequest.complete(exchange, response, uri.length(), Json.length(response.tree()));
          } else {
            exchange.severed(uri.length());
          }
        });
  }

  private PendingRequest listen(ObjectNode filter) {
    ServerConnection link = server.link();
    RpcMessage request =
        server.dialect().request(Protocol.LISTEN, Json.object().set("notifications", filter));
    return link.request(
        request.withId(link.newId()),
        ServerConnection.FOR_EVER,
        PendingRequest.Asker.of(new CompletableFuture<>()));
  }
}
