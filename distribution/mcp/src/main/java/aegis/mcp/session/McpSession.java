package aegis.mcp.session;

import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.client.ReplyChannel;
import aegis.mcp.command.CommandRunner;
import aegis.mcp.memory.Reservation;
import aegis.mcp.relay.ConnectedServer;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One conversation, as MCP: it takes a client's messages of either era, from any transport. It has
 * a label and sandboxes of its own.
 */
public final class McpSession implements AutoCloseable {
  private static final int MOST_AT_ONCE = 1024;

  /** What a request takes besides its own data, such as its thread's buffers. */
  private static final int REQUEST_OVERHEAD = 16 << 10;

  private final SessionServices services;
  private final ClientState client;
  private final Upstreams upstreams;
  private final GatewayInfo greeting;
  private final ToolHandler tools;
  private final PromptHandler prompts;
  private final ResourceHandler resources;
  private final SubscriptionHandler subscriptions;
  private final Set<ClientRequest> open = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final boolean isShared;
  private final Consumer<McpSession> whenClosed;

  /**
   * Starts a conversation.
   *
   * @param isShared whether several callers use it, whose ids then mean nothing to each other
   */
  public McpSession(
      SessionServices services,
      CommandRunner commands,
      boolean isShared,
      Consumer<McpSession> whenClosed) {
    this.services = services;
    this.isShared = isShared;
    this.whenClosed = whenClosed;
    client = services.client();
    upstreams = new Upstreams(services);
    greeting = new GatewayInfo(services, upstreams);
    tools = new ToolHandler(services, upstreams, commands);
    prompts = new PromptHandler(services, upstreams);
    resources = new ResourceHandler(upstreams);
    subscriptions = new SubscriptionHandler(services, upstreams, resources);
    services.catalog().listeners().add(upstreams);
  }

  /**
   * Takes a message or a batch, and waits for no tool. The outlet is finished exactly once.
   *
   * @param memory covers the value, and is retained for as long as that is needed
   * @return what cancels the message, if it is a request that is still under way
   */
  public Runnable receive(JsonNode value, Reservation memory, ReplyChannel outlet) {
    if (value.isArray()
        && !value.isEmpty()
        && value.size() <= MOST_AT_ONCE
        && client.version().equals(Protocol.WITH_BATCHES)) {
      BatchReply batch = new BatchReply(value.size(), outlet, services.memory());
      value.forEach(each -> receiveOne(each, memory, batch));
      return () -> {};
    }
    // A slow reader must not keep the request in memory after its end.
    WeakReference<ClientRequest> request = new WeakReference<>(receiveOne(value, memory, outlet));
    return () -> Optional.ofNullable(request.get()).ifPresent(ClientRequest::cancel);
  }

  private @Nullable ClientRequest receiveOne(
      JsonNode value, Reservation memory, ReplyChannel outlet) {
    RpcMessage message;
    try {
      message = RpcMessage.of(value);
    } catch (RpcException e) {
      services.notices().refusedClient(e);
      outlet.finish(
          Payload.ofShort(e.toResponse(RpcMessage.idOf(value)), services.memory()), e.code());
      return null;
    }
    if (message.isRequest()) {
      ClientRequest inquiry =
          new ClientRequest(message, client, outlet, memory, services.notices(), open::remove);
      open.add(inquiry);
      inquiry.attempt(() -> dispatch(inquiry));
      return inquiry;
    }
    if (message.isResponse()) {
      client.answered(message);
    } else if (message.method().equals(Protocol.CANCELLED) && !isShared) {
      JsonNode id = message.params().path("requestId");
      open.stream()
          .filter(inquiry -> inquiry.request().id().equals(id))
          .forEach(ClientRequest::cancel);
    } else if (message.method().equals("notifications/roots/list_changed")) {
      upstreams.running().forEach(ConnectedServer::rootsChanged);
    }
    outlet.finish(null, 0);
    return null;
  }

  private void dispatch(ClientRequest inquiry) {
    RpcMessage request = inquiry.request();
    if (inquiry.isModern()) {
      Protocol.checkModern(request);
    }
    if (open.size() > MOST_AT_ONCE) {
      throw RpcException.refused(MOST_AT_ONCE + " requests are under way. Wait for one to end");
    }
    inquiry.reserve(REQUEST_OVERHEAD);
    switch (request.method()) {
      case Protocol.CALL_TOOL -> tools.call(inquiry);
      case "tools/list" -> list(inquiry, () -> tools.list(inquiry));
      case "prompts/list" -> list(inquiry, () -> prompts.list(inquiry));
      case "resources/list" -> list(inquiry, () -> resources.list(inquiry, ListKind.RESOURCES));
      case "resources/templates/list" ->
          list(inquiry, () -> resources.list(inquiry, ListKind.TEMPLATES));
      case Protocol.GET_PROMPT, Protocol.READ_RESOURCE, "completion/complete" -> relay(inquiry);
      default -> {
        if (inquiry.isModern()) {
          dispatchModern(inquiry);
        } else {
          dispatchLegacy(inquiry);
        }
      }
    }
  }

  private void dispatchModern(ClientRequest inquiry) {
    switch (inquiry.request().method()) {
      case "server/discover" -> services.later(inquiry, () -> greeting.greet(inquiry));
      case Protocol.LISTEN -> services.later(inquiry, () -> subscriptions.listen(inquiry));
      default -> throw unknown(inquiry);
    }
  }

  private void dispatchLegacy(ClientRequest inquiry) {
    switch (inquiry.request().method()) {
      case "initialize" -> {
        client.introduce(inquiry.request());
        if (open.size() == 1) {
          // On this thread, so that a script that does not wait gets its answers in order.
          greeting.greet(inquiry);
        } else {
          services.later(inquiry, () -> greeting.greet(inquiry));
        }
      }
      case "ping" -> inquiry.answer(Json.object());
      case "logging/setLevel" -> {
        String level = Protocol.logLevel(inquiry.request().params().path("level"));
        client.setLogLevel(level);
        upstreams.running().forEach(server -> server.wantLogs(level));
        inquiry.answer(Json.object());
      }
      case "resources/subscribe" -> services.later(inquiry, () -> subscriptions.subscribe(inquiry));
      case "resources/unsubscribe" -> subscriptions.unsubscribe(inquiry);
      default -> throw unknown(inquiry);
    }
  }

  private static RpcException unknown(ClientRequest inquiry) {
    return new RpcException(
        RpcException.METHOD_NOT_FOUND,
        "Method not found: " + UntrustedText.quoted(inquiry.request().method()));
  }

  private void list(ClientRequest inquiry, Runnable work) {
    if (!inquiry.request().params().path("cursor").asText("").isEmpty()) {
      throw RpcException.invalidParams("The cursor is unknown: every list comes in one page");
    }
    services.later(inquiry, work);
  }

  private void relay(ClientRequest inquiry) {
    RpcMessage request = inquiry.request().copy();
    ObjectNode params = request.params();
    boolean completes = request.method().equals("completion/complete");
    ObjectNode holder = completes ? Json.shallowCopy(Json.child(params, "ref")) : params;
    if (completes) {
      params.set("ref", holder);
    }
    boolean isPrompt =
        completes
            ? holder.path("type").asText().equals("ref/prompt")
            : request.method().equals(Protocol.GET_PROMPT);
    String key = isPrompt ? "name" : "uri";
    if (!holder.path(key).isTextual()) {
      throw RpcException.invalidParams(
          request.method() + " needs the string \"" + (completes ? "ref." : "") + key + "\"");
    }
    services.later(
        inquiry,
        isPrompt
            ? () -> prompts.relay(inquiry, request, holder)
            : () -> resources.relay(inquiry, request, holder));
  }

  /** Returns a tool's input schema as the client was told it, or an empty one. */
  public JsonNode inputSchema(String tool) {
    return tools.inputSchema(tool);
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    upstreams.expire();
  }

  /** Stops the servers, to start again when needed. The label stays. */
  public void rest() {
    upstreams.stop();
  }

  /** Says that the client will send no more, and waits at most this long for its last answers. */
  public void drain(Duration most) {
    client.fallSilent();
    Instant end = Instant.now().plus(most);
    while (open.stream().anyMatch(inquiry -> !isListening(inquiry))
        && Instant.now().isBefore(end)) {
      LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
    }
  }

  private static boolean isListening(ClientRequest inquiry) {
    return inquiry.request().method().equals(Protocol.LISTEN);
  }

  /** Ends every request, gives the servers a moment to exit, and waits for the sandboxes to die. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    services.catalog().listeners().remove(upstreams);
    client.fallSilent();
    for (ClientRequest inquiry : open) {
      if (isListening(inquiry)) {
        ObjectNode result = Json.object();
        result.putObject("_meta").set(Protocol.SUBSCRIPTION, inquiry.request().id());
        inquiry.answer(result);
      } else {
        inquiry.abort(RpcException.failed("The conversation has ended"));
      }
    }
    upstreams.close();
    services.conversation().close();
    subscriptions.close();
    whenClosed.accept(this);
  }
}
