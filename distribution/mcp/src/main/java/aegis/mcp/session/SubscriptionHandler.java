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

/** A client's wish to hear of changes, in the way of its era. The methods block. */
final class SubscriptionHandler {
  private static final String RESOURCES = "resourceSubscriptions";
  private static final int MOST_RESOURCES = 1024;

  private static final int BYTES_PER_RESOURCE = 256;

  /** Covers the URIs that a legacy client follows. A modern client's are part of its request. */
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

  void subscribe(ClientRequest inquiry) {
    String uri = inquiry.request().text("uri");
    RpcException.reserve(memory, weight(uri));
    try {
      inquiry.answer(follow(inquiry, client.legacy(), uri));
    } finally {
      resize();
    }
  }

  private static long weight(String uri) {
    return BYTES_PER_RESOURCE + 4L * uri.length();
  }

  private synchronized void resize() {
    long bytes =
        client.legacy().resources().keySet().stream().mapToLong(SubscriptionHandler::weight).sum();
    memory.add(bytes - memory.bytes());
  }

  /** Gives back the memory, at the end of the conversation. */
  void close() {
    memory.close();
  }

  void unsubscribe(ClientRequest inquiry) {
    Optional<ChangeSubscriber.Resource> followed =
        Optional.ofNullable(client.legacy().resources().remove(inquiry.request().text("uri")));
    resize();
    // Telling the server may wait for the audit log.
    services.later(
        inquiry,
        () -> {
          followed.ifPresent(this::release);
          inquiry.answer(Json.object());
        });
  }

  /** The request stays open until the client cancels it. */
  void listen(ClientRequest inquiry) {
    if (!(inquiry.request().params().get("notifications") instanceof ObjectNode wanted)) {
      throw RpcException.invalidParams(Protocol.LISTEN + " needs the object \"notifications\"");
    }
    List<ListKind> lists =
        ListKind.ANNOUNCED.stream()
            .filter(listing -> wanted.path(listing.filter).booleanValue())
            .toList();
    Consumer<RpcMessage> stream =
        notification -> {
          Json.child(notification.params(), "_meta")
              .set(Protocol.SUBSCRIPTION, inquiry.request().id());
          inquiry.send(notification);
        };
    // What happens while the subscription is being set up must follow its acknowledgment.
    Queue<RpcMessage> early = new ArrayDeque<>();
    AtomicBoolean acknowledged = new AtomicBoolean();
    ChangeSubscriber audience =
        new ChangeSubscriber(
            lists,
            notification -> {
              synchronized (early) {
                if (acknowledged.get()) {
                  stream.accept(notification);
                } else if (early.size() < MOST_RESOURCES
                    && inquiry.memory().tryGrow(Json.weight(notification.tree()), Duration.ZERO)) {
                  early.add(notification);
                }
              }
            });
    client.audiences().add(audience);
    ObjectNode agreed = Json.object();
    lists.forEach(listing -> agreed.put(listing.filter, true));
    wanted
        .path(RESOURCES)
        .valueStream()
        .limit(MOST_RESOURCES)
        .map(JsonNode::asText)
        .filter(uri -> canFollow(inquiry, audience, uri))
        .forEach(uri -> agreed.withArrayProperty(RESOURCES).add(uri));
    synchronized (early) {
      stream.accept(
          RpcMessage.calling(Protocol.ACKNOWLEDGED, Json.object().set("notifications", agreed)));
      early.forEach(stream);
      acknowledged.set(true);
    }
    inquiry.onCancel(
        () -> {
          client.audiences().remove(audience);
          // Updates that a server is not told to stop are dropped.
          services.threads().tryExecute(() -> audience.resources().values().forEach(this::release));
        });
  }

  private boolean canFollow(ClientRequest inquiry, ChangeSubscriber audience, String uri) {
    try {
      return !follow(inquiry, audience, uri).isError();
    } catch (RpcException leftOutOfTheAcknowledgment) {
      return false;
    }
  }

  private RpcMessage follow(ClientRequest inquiry, ChangeSubscriber audience, String uri) {
    if (audience.resources().size() >= MOST_RESOURCES) {
      throw RpcException.refused("at most " + MOST_RESOURCES + " resources can be subscribed to");
    }
    ResourceHandler.Place place = resources.locate(inquiry, uri);
    ConnectedServer server = Handshake.await(place.upstream().prepare(inquiry, false));
    audience
        .resources()
        .put(uri, new ChangeSubscriber.Resource(place.upstream().offering().name(), place.uri()));
    boolean taken = false;
    try {
      RpcMessage response = Handshake.await(server.following().follow(place.uri()));
      taken = !response.isError();
      return response;
    } finally {
      if (!taken) {
        audience.resources().remove(uri);
      }
    }
  }

  private void release(ChangeSubscriber.Resource resource) {
    if (!client.followed(resource.server()).contains(resource.uri())) {
      services.catalog().servers().stream()
          .filter(server -> server.name().equals(resource.server()))
          .flatMap(server -> Stream.ofNullable(upstreams.of(server).connected()))
          .forEach(server -> server.following().unfollow(resource.uri()));
    }
  }
}
