package aegis.mcp.client;

import aegis.mcp.connection.AllowedServerRequests;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The client of one conversation: what it declared about itself, its subscriptions, and the
 * requests that it has yet to answer.
 */
public final class ClientState {
  private final Consumer<RpcMessage> channel;
  private final ChangeSubscriber legacy;
  private final BooleanSupplier storeLabel;
  private final Set<ChangeSubscriber> subscribers = ConcurrentHashMap.newKeySet();
  private final Map<String, CompletableFuture<RpcMessage>> pending = new ConcurrentHashMap<>();
  private final AtomicLong count = new AtomicLong();
  private volatile String version = Protocol.LATEST_LEGACY;
  private volatile JsonNode capabilities = Json.object();
  private volatile @Nullable String logLevel;
  private volatile boolean inputEnded;

  /**
   * Starts with a client that has declared nothing.
   *
   * @param unsolicited carries messages to a legacy client that belong to none of its requests
   * @param storeLabel stores the conversation's label if that is to last, and tells whether it
   *     could
   */
  public ClientState(Consumer<RpcMessage> unsolicited, BooleanSupplier storeLabel) {
    this.storeLabel = storeLabel;
    channel =
        message -> {
          if (storeLabel.getAsBoolean()) {
            unsolicited.accept(message);
          }
        };
    legacy = new ChangeSubscriber(ListKind.ANNOUNCED, channel);
  }

  /** Data may reach the client only once its label would survive a restart. */
  boolean mayDeliver() {
    return storeLabel.getAsBoolean();
  }

  /** Records a legacy client's {@code initialize} request. */
  public void initialize(RpcMessage initialize) {
    String wanted = initialize.text("protocolVersion");
    version = Protocol.LEGACY.contains(wanted) ? wanted : Protocol.LATEST_LEGACY;
    // Only what the gateway uses is kept, since a session outlives its requests.
    capabilities =
        AllowedServerRequests.announced(
            initialize.params().path("capabilities"), AllowedServerRequests.kinds());
  }

  public String version() {
    return version;
  }

  public JsonNode capabilities() {
    return capabilities;
  }

  public Optional<String> logLevel() {
    return Optional.ofNullable(logLevel);
  }

  public void setLogLevel(String level) {
    logLevel = level;
  }

  /**
   * Returns a legacy client's subscriber. It receives nothing until it is added to {@link
   * #subscribers}.
   */
  public ChangeSubscriber legacy() {
    return legacy;
  }

  /** Returns the mutable set of active subscribers. */
  public Set<ChangeSubscriber> subscribers() {
    return subscribers;
  }

  /** Sends a legacy client a notification that belongs to no request. */
  public void notifyLegacy(RpcMessage notification) {
    if (subscribers.contains(legacy)) {
      channel.accept(notification);
    }
  }

  public void changed(ListKind kind) {
    subscribers.forEach(subscriber -> subscriber.changed(kind));
  }

  public void updated(String server, RpcMessage update) {
    subscribers.forEach(subscriber -> subscriber.updated(server, update));
  }

  /** Returns the URIs of a server's resources that have a subscriber. */
  public Set<String> followed(String server) {
    return Stream.concat(Stream.of(legacy), subscribers.stream())
        .flatMap(subscriber -> subscriber.resources().values().stream())
        .filter(resource -> resource.server().equals(server))
        .map(ChangeSubscriber.Resource::uri)
        .collect(Collectors.toSet());
  }

  /**
   * Sends a server's request to a legacy client, under a new id that is unique in the conversation.
   * Cancelling the future sends the client a cancellation.
   *
   * @param during the client's own request that caused this one, if that is known
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The action cannot fail.
  public CompletableFuture<RpcMessage> ask(RpcMessage request, @Nullable ClientRequest during) {
    TextNode id = new TextNode("aegis-" + count.incrementAndGet());
    Consumer<RpcMessage> sender =
        message -> {
          if (during == null || !during.send(message)) {
            channel.accept(message);
          }
        };
    CompletableFuture<RpcMessage> answer = new CompletableFuture<>();
    pending.put(id.asText(), answer);
    answer.whenComplete(
        (response, failure) -> {
          if (pending.remove(id.asText()) != null && answer.isCancelled()) {
            sender.accept(Protocol.cancellation(id));
          }
        });
    if (inputEnded) {
      endOfInput();
    } else {
      sender.accept(request.copy().withId(id));
    }
    return answer;
  }

  /** Completes the request that the client has answered. An unexpected response is dropped. */
  public void answered(RpcMessage response) {
    CompletableFuture<RpcMessage> answer = pending.get(response.id().asText());
    if (answer != null) {
      answer.complete(response);
    }
  }

  /** Fails all pending and future requests to the client, which will send nothing more. */
  public void endOfInput() {
    inputEnded = true;
    pending
        .values()
        .forEach(
            answer -> answer.completeExceptionally(RpcException.failed("The client has gone")));
  }
}
