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

/** Subscribes to one server's change notifications, as its protocol era requires. */
public final class ChangeSubscription {
  private final ConnectedServer server;
  private final Map<String, PendingRequest> streams = new ConcurrentHashMap<>();

  ChangeSubscription(ConnectedServer server) {
    this.server = server;
  }

  /** Subscribes to list changes. A legacy server sends them without a subscription. */
  void followLists() {
    ObjectNode filter = Json.object();
    ListKind.ANNOUNCED.stream()
        .filter(
            kind ->
                server.profile().offered().path(kind.capability).path("listChanged").asBoolean())
        .forEach(kind -> filter.put(kind.filter, true));
    if (server.profile().modern() && !filter.isEmpty()) {
      listen(filter);
    }
  }

  /** Subscribes to a resource. The future fails with an {@link RpcException}. */
  public CompletableFuture<RpcMessage> follow(String uri) {
    return sendAdmitted(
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
    sendAdmitted(
        "resources/unsubscribe",
        uri,
        () -> Optional.ofNullable(streams.remove(uri)).ifPresent(server.connection()::cancel));
  }

  /** The URI comes from the agent, so the request must pass the flow check. */
  private CompletableFuture<RpcMessage> sendAdmitted(
      String method, String uri, Runnable inModernEra) {
    Exchange exchange = server.admit(method);
    if (exchange.refusal().isPresent()) {
      return CompletableFuture.failedFuture(
          new RpcException(RpcException.REFUSED, exchange.refusal().get()).reported());
    }
    ServerConnection connection = server.connection();
    CompletableFuture<RpcMessage> reply;
    if (server.profile().modern()) {
      inModernEra.run();
      reply =
          CompletableFuture.completedFuture(RpcMessage.result(connection.newId(), Json.object()));
    } else {
      reply =
          connection.ask(
              RpcMessage.ofMethod(method, Json.object().put("uri", uri)), connection.timeLimit());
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
    ServerConnection connection = server.connection();
    RpcMessage request =
        server.profile().request(Protocol.LISTEN, Json.object().set("notifications", filter));
    return connection.request(
        request.withId(connection.newId()),
        ServerConnection.NO_TIME_LIMIT,
        PendingRequest.Callback.of(new CompletableFuture<>()));
  }
}
