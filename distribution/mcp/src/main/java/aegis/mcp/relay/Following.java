package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.link.Link;
import aegis.mcp.link.Pending;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Has one server report changes, in the way of its era. */
public final class Following {
  private final Connected server;
  private final Map<String, Pending> streams = new ConcurrentHashMap<>();

  Following(Connected server) {
    this.server = server;
  }

  /** A legacy server reports changed lists unasked. */
  void followLists() {
    ObjectNode filter = Json.object();
    Listing.ANNOUNCED.stream()
        .filter(
            listing ->
                server.dialect().offered().path(listing.capability).path("listChanged").asBoolean())
        .forEach(listing -> filter.put(listing.filter, true));
    if (server.dialect().modern() && !filter.isEmpty()) {
      listen(filter);
    }
  }

  /** Subscribes to a resource. The future fails with an {@link RpcException}. */
  public CompletableFuture<Message> follow(String uri) {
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
  private CompletableFuture<Message> checked(String method, String uri, Runnable inModernEra) {
    Exchange exchange = server.admit(method);
    if (exchange.refusal().isPresent()) {
      return CompletableFuture.failedFuture(
          new RpcException(RpcException.REFUSED, exchange.refusal().get()).reported());
    }
    Link link = server.link();
    CompletableFuture<Message> reply;
    if (server.dialect().modern()) {
      inModernEra.run();
      reply = CompletableFuture.completedFuture(Message.result(link.newId(), Json.object()));
    } else {
      reply = link.ask(Message.calling(method, Json.object().put("uri", uri)), link.timeLimit());
    }
    return reply.whenComplete(
        (response, failure) -> {
          if (failure == null) {
            Relay.complete(exchange, response, uri.length(), Json.length(response.tree()));
          } else {
            exchange.severed(uri.length());
          }
        });
  }

  private Pending listen(ObjectNode filter) {
    Link link = server.link();
    Message request =
        server.dialect().request(Protocol.LISTEN, Json.object().set("notifications", filter));
    return link.request(
        request.withId(link.newId()), Link.FOR_EVER, Pending.Asker.of(new CompletableFuture<>()));
  }
}
