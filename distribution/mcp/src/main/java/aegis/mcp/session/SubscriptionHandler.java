package aegis.mcp.session;

import aegis.mcp.client.ChangeSubscriber;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.connection.Handshake;
import aegis.mcp.memory.Reservation;
import aegis.mcp.relay.ConnectedServer;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Handles a client's subscriptions to changes, in either era. The methods block. */
final class SubscriptionHandler {
  private static final String RESOURCES = "resourceSubscriptions";
  private static final int MAX_RESOURCES = 1024;

  private static final int BYTES_PER_RESOURCE = 256;

  /**
   * The memory for the URIs that a legacy client subscribes to. A modern client's are part of its
   * request.
   */
  private final Reservation memory;

  private final SessionServices services;
  private final ClientState client;
  private final Upstreams upstreams;
  private final ResourceHandler resources;

  SubscriptionHandler(SessionServices services, Upstreams upstreams, ResourceHandler resources) {
    this.services = services;
    this.upstreams = upstreams;
    this.resources = resources;
    client = services.client();
    memory = services.memory().open();
  }

  void subscribe(ClientRequest clientRequest) {
    String uri = clientRequest.request().text("uri");
    RpcException.reserve(memory, estimateMemory(uri));
    try {
      clientRequest.answer(follow(clientRequest, client.legacy(), uri));
    } finally {
      resize();
    }
  }

  private static long estimateMemory(String uri) {
    return BYTES_PER_RESOURCE + 4L * uri.length();
  }

  private synchronized void resize() {
    long bytes =
        client.legacy().resources().keySet().stream()
            .mapToLong(SubscriptionHandler::estimateMemory)
            .sum();
    memory.add(bytes - memory.bytes());
  }

  /** Releases the memory, at the end of the conversation. */
  void close() {
    memory.close();
  }

  void unsubscribe(ClientRequest clientRequest) {
    Optional<ChangeSubscriber.Resource> followed =
        Optional.ofNullable(
            client.legacy().resources().remove(clientRequest.request().text("uri")));
    resize();
    // Telling the server may wait for the audit log.
    services.runAsync(
        clientRequest,
        () -> {
          followed.ifPresent(this::release);
          clientRequest.answer(Json.object());
        });
  }

  /** The request stays open until the client cancels it. */
  void listen(ClientRequest clientRequest) {
    if (!(clientRequest.request().params().get("notifications") instanceof ObjectNode wanted)) {
      throw RpcException.invalidParams(Protocol.LISTEN + " needs the object \"notifications\"");
    }
    List<ListKind> lists =
        ListKind.ANNOUNCED.stream()
            .filter(kind -> wanted.path(kind.filter).booleanValue())
            .toList();
    Consumer<RpcMessage> stream =
        notification -> {
          Json.child(notification.params(), "_meta")
              .set(Protocol.SUBSCRIPTION, clientRequest.request().id());
          clientRequest.send(notification);
        };
    // Notifications that arrive during the setup must be sent after the acknowledgment.
    Queue<RpcMessage> early = new ArrayDeque<>();
    AtomicBoolean acknowledged = new AtomicBoolean();
    ChangeSubscriber subscriber =
        new ChangeSubscriber(
            lists,
            notification -> {
              synchronized (early) {
                if (acknowledged.get()) {
                  stream.accept(notification);
                } else if (early.size() < MAX_RESOURCES
                    && clientRequest
                        .memory()
                        .tryGrow(Json.estimateMemory(notification.tree()), Duration.ZERO)) {
                  early.add(notification);
                }
              }
            });
    client.subscribers().add(subscriber);
    ObjectNode agreed = Json.object();
    lists.forEach(kind -> agreed.put(kind.filter, true));
    wanted
        .path(RESOURCES)
        .valueStream()
        .limit(MAX_RESOURCES)
        .map(JsonNode::asText)
        .filter(uri -> canFollow(clientRequest, subscriber, uri))
        .forEach(uri -> agreed.withArrayProperty(RESOURCES).add(uri));
    synchronized (early) {
      stream.accept(
          RpcMessage.ofMethod(Protocol.ACKNOWLEDGED, Json.object().set("notifications", agreed)));
      early.forEach(stream);
      acknowledged.set(true);
    }
    clientRequest.onCancel(
        () -> {
          client.subscribers().remove(subscriber);
          // If there is no thread to unsubscribe, the server's further updates are dropped.
          services
              .threads()
              .tryExecute(() -> subscriber.resources().values().forEach(this::release));
        });
  }

  private boolean canFollow(ClientRequest clientRequest, ChangeSubscriber subscriber, String uri) {
    try {
      return !follow(clientRequest, subscriber, uri).isError();
    } catch (RpcException leftOutOfTheAcknowledgment) {
      return false;
    }
  }

  private RpcMessage follow(ClientRequest clientRequest, ChangeSubscriber subscriber, String uri) {
    if (subscriber.resources().size() >= MAX_RESOURCES) {
      throw RpcException.refused("at most " + MAX_RESOURCES + " resources can be subscribed to");
    }
    ResourceHandler.Location location = resources.locate(clientRequest, uri);
    ConnectedServer server = Handshake.await(location.upstream().prepare(clientRequest, false));
    subscriber
        .resources()
        .put(
            uri, new ChangeSubscriber.Resource(location.upstream().entry().name(), location.uri()));
    boolean subscribed = false;
    try {
      RpcMessage response = Handshake.await(server.changeSubscription().follow(location.uri()));
      subscribed = !response.isError();
      return response;
    } finally {
      if (!subscribed) {
        subscriber.resources().remove(uri);
      }
    }
  }

  private void release(ChangeSubscriber.Resource resource) {
    if (!client.followed(resource.server()).contains(resource.uri())) {
      services.catalog().servers().stream()
          .filter(server -> server.name().equals(resource.server()))
          .flatMap(server -> Stream.ofNullable(upstreams.of(server).connected()))
          .forEach(server -> server.changeSubscription().unfollow(resource.uri()));
    }
  }
}
