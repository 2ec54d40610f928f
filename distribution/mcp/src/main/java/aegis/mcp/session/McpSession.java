package aegis.mcp.session;

import aegis.host.Conversation;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.client.ReplyChannel;
import aegis.mcp.memory.Reservation;
import aegis.mcp.relay.ConnectedServer;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.users.Caller;
import aegis.mcp.wire.AmbiguousKeys;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import aegis.mcp.workspace.ConversationWorkspaces;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The MCP side of one conversation. It handles a client's messages of either era, from any
 * transport. Each session has its own label and sandboxes.
 */
public final class McpSession implements AutoCloseable {
  private static final int MAX_OPEN_REQUESTS = 1024;

  /** The memory that a request needs besides its own data, such as its thread's buffers. */
  private static final int REQUEST_OVERHEAD = 16 << 10;

  private final SessionServices services;
  private final ClientState client;
  private final Upstreams upstreams;
  private final ConversationWorkspaces workspaces;
  private final GatewayInfo gatewayInfo;
  private final ToolHandler tools;
  private final PromptHandler prompts;
  private final ResourceHandler resources;
  private final SubscriptionHandler subscriptions;
  private final Set<ClientRequest> open = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final boolean isShared;
  private final McpSessions gateway;

  /**
   * Starts a conversation.
   *
   * @param isShared whether several callers use it, so that request ids are not unique
   */
  McpSession(SessionServices services, McpSessions gateway, boolean isShared) {
    this.services = services;
    this.isShared = isShared;
    this.gateway = gateway;
    client = services.client();
    upstreams = new Upstreams(services);
    gatewayInfo = new GatewayInfo(services, upstreams);
    workspaces =
        new ConversationWorkspaces(
            services.context().workspaces(), services.conversation(), services.notices());
    tools =
        new ToolHandler(services, upstreams, gateway.commands(), workspaces, gateway.approvals());
    prompts = new PromptHandler(services, upstreams);
    resources = new ResourceHandler(upstreams);
    subscriptions = new SubscriptionHandler(services, upstreams, resources);
    services.catalog().listeners().add(upstreams);
  }

  /**
   * Handles a message or a batch, without waiting for any tool. The reply channel is finished
   * exactly once.
   *
   * @param memory the reservation for the value, which is retained for as long as the value is
   *     needed
   * @return an action that cancels the message, if it is a request that is still in flight
   */
  public Runnable receive(JsonNode value, Reservation memory, ReplyChannel replyChannel) {
    if (value.isArray()
        && !value.isEmpty()
        && value.size() <= MAX_OPEN_REQUESTS
        && client.version().equals(Protocol.BATCHING_VERSION)) {
      BatchReply batch = new BatchReply(value.size(), replyChannel, services.memory());
      value.forEach(each -> receiveOne(each, memory, batch));
      return () -> {};
    }
    // A slow reader must not keep the request in memory after its end.
    WeakReference<ClientRequest> request =
        new WeakReference<>(receiveOne(value, memory, replyChannel));
    return () -> Optional.ofNullable(request.get()).ifPresent(ClientRequest::cancel);
  }

  private @Nullable ClientRequest receiveOne(
      JsonNode value, Reservation memory, ReplyChannel replyChannel) {
    RpcMessage message;
    try {
      message = RpcMessage.of(value);
      AmbiguousKeys.refuse(message);
    } catch (RpcException e) {
      services.notices().refusedClient(e);
      replyChannel.finish(
          Payload.ofShort(e.toResponse(RpcMessage.idOf(value)), services.memory()), e.code());
      return null;
    }
    if (message.isRequest()) {
      ClientRequest clientRequest =
          new ClientRequest(
              message, client, replyChannel, memory, services.notices(), this::finished);
      open.add(clientRequest);
      clientRequest.runGuarded(() -> dispatch(clientRequest));
      return clientRequest;
    }
    if (message.isResponse()) {
      client.answered(message);
    } else if (message.method().equals(Protocol.CANCELLED) && !isShared) {
      JsonNode id = message.params().path("requestId");
      open.stream()
          .filter(clientRequest -> clientRequest.request().id().equals(id))
          .forEach(ClientRequest::cancel);
    } else if (message.method().equals("notifications/roots/list_changed")) {
      upstreams.running().forEach(ConnectedServer::rootsChanged);
    }
    replyChannel.finish(null, 0);
    return null;
  }

  private void finished(ClientRequest clientRequest) {
    open.remove(clientRequest);
    if (!clientRequest.tool().isEmpty()) {
      gateway.callEnded(clientRequest);
    }
  }

  private void dispatch(ClientRequest clientRequest) {
    RpcMessage request = clientRequest.request();
    if (clientRequest.isModern()) {
      Protocol.checkModern(request);
    }
    if (open.size() > MAX_OPEN_REQUESTS) {
      throw RpcException.refused(
          MAX_OPEN_REQUESTS + " requests are under way. Wait for one to end");
    }
    clientRequest.reserve(REQUEST_OVERHEAD);
    if (closed.get() || gateway.isStopping()) {
      throw RpcException.refused("the conversation is ending. Connect again");
    }
    services.loadLabel();
    switch (request.method()) {
      case Protocol.CALL_TOOL -> tools.call(clientRequest);
      case "tools/list" -> list(clientRequest, () -> tools.list(clientRequest));
      case "prompts/list" -> list(clientRequest, () -> prompts.list(clientRequest));
      case "resources/list" ->
          list(clientRequest, () -> resources.list(clientRequest, ListKind.RESOURCES));
      case "resources/templates/list" ->
          list(clientRequest, () -> resources.list(clientRequest, ListKind.TEMPLATES));
      case Protocol.GET_PROMPT, Protocol.READ_RESOURCE, "completion/complete" ->
          relay(clientRequest);
      default -> {
        if (clientRequest.isModern()) {
          dispatchModern(clientRequest);
        } else {
          dispatchLegacy(clientRequest);
        }
      }
    }
  }

  private void dispatchModern(ClientRequest clientRequest) {
    switch (clientRequest.request().method()) {
      case "server/discover" ->
          services.runAsync(clientRequest, () -> gatewayInfo.answerHandshake(clientRequest));
      case Protocol.LISTEN ->
          services.runAsync(clientRequest, () -> subscriptions.listen(clientRequest));
      default -> throw unknown(clientRequest);
    }
  }

  private void dispatchLegacy(ClientRequest clientRequest) {
    switch (clientRequest.request().method()) {
      case "initialize" -> {
        client.initialize(clientRequest.request());
        if (open.size() == 1) {
          // On this thread, so that a script that does not wait gets its answers in order.
          gatewayInfo.answerHandshake(clientRequest);
        } else {
          services.runAsync(clientRequest, () -> gatewayInfo.answerHandshake(clientRequest));
        }
      }
      case "ping" -> clientRequest.answer(Json.object());
      case "logging/setLevel" -> {
        String level = Protocol.logLevel(clientRequest.request().params().path("level"));
        client.setLogLevel(level);
        upstreams.running().forEach(server -> server.requestLogLevel(level));
        clientRequest.answer(Json.object());
      }
      case "resources/subscribe" ->
          services.runAsync(clientRequest, () -> subscriptions.subscribe(clientRequest));
      case "resources/unsubscribe" -> subscriptions.unsubscribe(clientRequest);
      default -> throw unknown(clientRequest);
    }
  }

  private static RpcException unknown(ClientRequest clientRequest) {
    return new RpcException(
        RpcException.METHOD_NOT_FOUND,
        "Method not found: " + UntrustedText.quoted(clientRequest.request().method()));
  }

  private void list(ClientRequest clientRequest, Runnable work) {
    if (!clientRequest.request().params().path("cursor").asText("").isEmpty()) {
      throw RpcException.invalidParams("The cursor is unknown: every list comes in one page");
    }
    services.runAsync(clientRequest, work);
  }

  private void relay(ClientRequest clientRequest) {
    RpcMessage request = clientRequest.request().copy();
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
    services.runAsync(
        clientRequest,
        isPrompt
            ? () -> prompts.relay(clientRequest, request, holder)
            : () -> resources.relay(clientRequest, request, holder));
  }

  /** Returns a tool's input schema as the client was told it, or an empty one. */
  public JsonNode inputSchema(String tool) {
    return tools.inputSchema(tool);
  }

  public Conversation conversation() {
    return services.conversation();
  }

  public ConversationWorkspaces workspaces() {
    return workspaces;
  }

  public Caller caller() {
    return services.caller();
  }

  /** Returns the tool calls that are under way, or wait for approval. */
  public List<ClientRequest> calls() {
    return open.stream().filter(clientRequest -> !clientRequest.tool().isEmpty()).toList();
  }

  /** Kills, without waiting, whatever runs of the tools that the caller may no longer use. */
  public void callerChanged() {
    services.catalog().entries().stream()
        .map(CatalogEntry::name)
        .filter(name -> !services.caller().mayUse(name))
        .forEach(services.conversation()::revoke);
    if (!services.caller().isRemoved()) {
      upstreams.callerChanged();
    }
  }

  /** Tells whether a request is under way that will end by itself. */
  boolean isBusy() {
    return open.stream().anyMatch(clientRequest -> !isListening(clientRequest));
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    upstreams.expire();
  }

  /** Stops the servers, which restart when they are needed. The conversation keeps its label. */
  public void suspend() {
    upstreams.stop();
  }

  /**
   * Records that the client will send nothing more, and waits at most this long for its open
   * requests to finish.
   */
  public void drain(Duration timeout) {
    client.endOfInput();
    Instant end = Instant.now().plus(timeout);
    while (isBusy() && Instant.now().isBefore(end)) {
      LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
    }
  }

  private static boolean isListening(ClientRequest clientRequest) {
    return clientRequest.request().method().equals(Protocol.LISTEN);
  }

  /** Ends every request, gives the servers a moment to exit, and waits for the sandboxes to die. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    services.catalog().listeners().remove(upstreams);
    client.endOfInput();
    for (ClientRequest clientRequest : open) {
      if (isListening(clientRequest)) {
        ObjectNode result = Json.object();
        result.putObject("_meta").set(Protocol.SUBSCRIPTION, clientRequest.request().id());
        clientRequest.answer(result);
      } else {
        clientRequest.abort(RpcException.failed("The conversation has ended"));
      }
    }
    upstreams.close();
    services.conversation().close();
    workspaces.close();
    subscriptions.close();
    gateway.closed(this);
  }
}
