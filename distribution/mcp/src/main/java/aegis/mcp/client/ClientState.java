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
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The agent's end of one conversation: what it said of itself, and what it is told unasked. */
public final class ClientState {
  private final Consumer<RpcMessage> channel;
  private final ChangeSubscriber legacy;
  private final Set<ChangeSubscriber> audiences = ConcurrentHashMap.newKeySet();
  private final Map<String, CompletableFuture<RpcMessage>> asked = new ConcurrentHashMap<>();
  private final AtomicLong count = new AtomicLong();
  private volatile String version = Protocol.LAST_LEGACY;
  private volatile JsonNode capabilities = Json.object();
  private volatile @Nullable String logLevel;
  private volatile boolean mute;

  /** Takes the way to send a legacy client what belongs to none of its requests. */
  public ClientState(Consumer<RpcMessage> channel) {
    this.channel = channel;
    legacy = new ChangeSubscriber(ListKind.ANNOUNCED, channel);
  }

  /** Takes in a legacy client's {@code initialize}. */
  public void introduce(RpcMessage initialize) {
    String wanted = initialize.text("protocolVersion");
    version = Protocol.LEGACY.contains(wanted) ? wanted : Protocol.LAST_LEGACY;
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

  /** Returns the audience of a legacy client, which hears nothing until it has been added. */
  public ChangeSubscriber legacy() {
    return legacy;
  }

  /** Returns those who hear of changes. The set can be changed. */
  public Set<ChangeSubscriber> audiences() {
    return audiences;
  }

  /** Sends a legacy client a notification that belongs to no request. */
  public void tell(RpcMessage notification) {
    if (audiences.contains(legacy)) {
      channel.accept(notification);
    }
  }

  public void changed(ListKind listing) {
    audiences.forEach(audience -> audience.changed(listing));
  }

  public void updated(String server, RpcMessage update) {
    audiences.forEach(audience -> audience.updated(server, update));
  }

  /** Returns the URIs at a server that anyone follows. */
  public Set<String> followed(String server) {
    return Stream.concat(Stream.of(legacy), audiences.stream())
        .flatMap(audience -> audience.resources().values().stream())
        .filter(resource -> resource.server().equals(server))
        .map(ChangeSubscriber.Resource::uri)
        .collect(Collectors.toSet());
  }

  /**
   * Puts a server's request to a legacy client, under an id that no other asker has. Cancelling the
   * future tells the client.
   *
   * @param during the client's own request that this serves, if one is known
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The action cannot fail.
  public CompletableFuture<RpcMessage> ask(RpcMessage request, @Nullable ClientRequest during) {
    TextNode id = new TextNode("aegis-" + count.incrementAndGet());
    Consumer<RpcMessage> way =
        message -> {
          if (during == null || !during.send(message)) {
            channel.accept(message);
          }
        };
    CompletableFuture<RpcMessage> answer = new CompletableFuture<>();
    asked.put(id.asText(), answer);
    answer.whenComplete(
        (response, failure) -> {
          if (asked.remove(id.asText()) != null && answer.isCancelled()) {
            way.accept(Protocol.cancellation(id));
          }
        });
    if (mute) {
      fallSilent();
    } else {
      way.accept(request.copy().withId(id));
    }
    return answer;
  }

  /** Takes the client's response. One that nothing waits for is dropped. */
  public void answered(RpcMessage response) {
    CompletableFuture<RpcMessage> answer = asked.get(response.id().asText());
    if (answer != null) {
      answer.complete(response);
    }
  }

  /** Says that the client will answer no more. */
  public void fallSilent() {
    mute = true;
    asked
        .values()
        .forEach(
            answer -> answer.completeExceptionally(RpcException.failed("The client has gone")));
  }
}
