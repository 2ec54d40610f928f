package aegis.mcp.client;

import aegis.mcp.command.ToolResult;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's request. It finishes exactly once, by an answer or by cancellation. */
public final class ClientRequest {
  private static final Set<String> CACHEABLE =
      Set.of(
          "server/discover",
          Protocol.READ_RESOURCE,
          ListKind.TOOLS.method,
          ListKind.PROMPTS.method,
          ListKind.RESOURCES.method,
          ListKind.TEMPLATES.method);

  private final RpcMessage request;
  private final boolean modern;
  private final ClientState client;
  private final ReplyChannel replyChannel;
  private final Reservation memory;
  private final GatewayNotices notices;
  private final Consumer<ClientRequest> onFinished;
  private @Nullable Runnable onCancel;
  private boolean finished;
  private boolean cancelled;
  private final long began = System.nanoTime();
  private final AtomicInteger waitingReports = new AtomicInteger();
  private volatile String tool = "";
  private volatile String outcome = "cancelled";
  private volatile @Nullable Object approved;

  /**
   * Retains {@code memory}, the reservation that covers the request, until the request finishes.
   */
  public ClientRequest(
      RpcMessage request,
      ClientState client,
      ReplyChannel replyChannel,
      Reservation memory,
      GatewayNotices notices,
      Consumer<ClientRequest> onFinished) {
    this.memory = memory.retain();
    this.notices = notices;
    this.request = request;
    this.client = client;
    this.replyChannel = replyChannel;
    this.onFinished = onFinished;
    modern = Protocol.isModern(request);
  }

  /** Returns the request. The caller must not modify it. */
  public RpcMessage request() {
    return request;
  }

  /**
   * Returns the request's reservation. Code that keeps the request after it finishes must retain
   * it.
   */
  public Reservation memory() {
    return memory;
  }

  /** Reserves more memory until the request finishes, or throws {@link RpcException}. */
  public void reserve(long bytes) {
    RpcException.reserve(memory, bytes);
  }

  public boolean isModern() {
    return modern;
  }

  public String version() {
    return modern ? Protocol.MODERN : client.version();
  }

  public JsonNode capabilities() {
    return modern ? request.meta(Protocol.CAPABILITIES) : client.capabilities();
  }

  /** Returns the lowest log level that the client wants, or nothing if it wants no logs. */
  public Optional<String> logLevel() {
    return modern
        ? Optional.ofNullable(request.meta(Protocol.LOG_LEVEL).textValue())
        : Optional.of(client.logLevel().orElse("debug"));
  }

  /** Returns the key of the configured tool that this request calls, or an empty string. */
  public String tool() {
    return tool;
  }

  public void setTool(String key) {
    tool = key;
  }

  public Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - began);
  }

  /** Returns how a finished request ended: {@code ok}, {@code error} or {@code cancelled}. */
  public String outcome() {
    return outcome;
  }

  /** Records that the operator has allowed this request to reach one version of one tool. */
  public void markApproved(Object target) {
    approved = target;
  }

  public boolean isApprovedFor(Object target) {
    return target.equals(approved);
  }

  /** Tells the client that the request waits for the operator, if it has asked for progress. */
  public void reportWaiting() {
    JsonNode token = request.meta(Protocol.PROGRESS_TOKEN);
    if (!token.isMissingNode()) {
      ObjectNode params =
          Json.object()
              .put("progress", waitingReports.incrementAndGet())
              .put("message", "Waiting for the operator's approval");
      send(
          RpcMessage.ofMethod(
              "notifications/progress", params.set(Protocol.PROGRESS_TOKEN, token)));
    }
  }

  /** Progress must rise, so a server's own is moved past what {@link #reportWaiting} has sent. */
  public void shiftProgress(ObjectNode params) {
    int sent = waitingReports.get();
    for (String field : List.of("progress", "total")) {
      if (sent > 0 && params.path(field).isNumber()) {
        params.put(field, params.path(field).doubleValue() + sent + 1);
      }
    }
  }

  public synchronized boolean isFinished() {
    return finished;
  }

  /**
   * Sends a message that belongs to this request. Returns false, and sends nothing, if the request
   * has finished.
   */
  public boolean send(RpcMessage message) {
    boolean open = !isFinished();
    if (open && client.mayDeliver()) {
      replyChannel.send(message);
    }
    return open;
  }

  public void answer(ObjectNode result) {
    answer(RpcMessage.result(request.id(), result));
  }

  /**
   * Answers with a response of either era, translated to the client's. A large response may wait a
   * few seconds for memory.
   */
  public void answer(RpcMessage response) {
    if (markFinished(false)) {
      finish(
          client.mayDeliver()
              ? response
              : asToolResult(
                  RpcException.failed(
                      "The answer was dropped, since the conversation's label could not be"
                          + " stored")));
    }
  }

  private void finish(RpcMessage response) {
    MemoryBudget budget = memory.budget();
    RpcMessage sent = inClientsEra(response);
    Payload payload;
    try {
      payload = Payload.of(sent.tree(), budget, MemoryBudget.MAX_WAIT);
    } catch (RuntimeException | OutOfMemoryError e) {
      RpcException failure =
          e instanceof RpcException
              ? RpcException.failed(
                  "The answer was dropped: there is no room for it within " + budget)
              : unexpected(e);
      notices.refusedClient(failure);
      sent = inClientsEra(asToolResult(failure));
      payload = Payload.ofShort(sent, budget);
    }
    outcome = sent.isError() || sent.result().path("isError").booleanValue() ? "error" : "ok";
    try {
      replyChannel.finish(payload, sent.error().path("code").asInt());
    } finally {
      release();
    }
  }

  private void release() {
    memory.close();
    onFinished.accept(this);
  }

  private RpcMessage inClientsEra(RpcMessage response) {
    return (modern ? toModern(response) : toLegacy(response)).withId(request.id());
  }

  /** Answers with an error, and notifies the operator. */
  public void fail(RpcException failure) {
    if (markFinished(false)) {
      notices.refusedClient(failure);
      finish(failure.toResponse(request.id()));
    }
  }

  /**
   * As {@link #fail}, but a tool call gets the error as its result. Clients show the model a tool's
   * result, but seldom a JSON-RPC error.
   */
  public void failAsToolResult(RpcException failure) {
    if (markFinished(false)) {
      notices.refusedClient(failure);
      finish(asToolResult(failure));
    }
  }

  private RpcMessage asToolResult(RpcException failure) {
    return request.method().equals(Protocol.CALL_TOOL)
        ? RpcMessage.result(request.id(), ToolResult.error(failure.getMessage()))
        : failure.toResponse(request.id());
  }

  private RpcMessage toModern(RpcMessage response) {
    if (response.isError()) {
      if (response.error().path("code").asInt() == RpcException.RESOURCE_NOT_FOUND) {
        response.error().put("code", RpcException.INVALID_PARAMS);
      }
      return response;
    }
    ObjectNode result = response.result();
    result.putIfAbsent("resultType", result.textNode("complete"));
    Json.child(result, "_meta").set(Protocol.SERVER, Protocol.identity());
    if (CACHEABLE.contains(request.method())
        && result.path("resultType").asText().equals("complete")) {
      // A cache could give the data to a conversation that has not received its label.
      result.put("ttlMs", 0).put("cacheScope", "private");
    }
    return response;
  }

  private static RpcMessage toLegacy(RpcMessage response) {
    ObjectNode result = response.result();
    if (result.path("resultType").asText().equals("complete")) {
      result.remove(List.of("resultType", "ttlMs", "cacheScope"));
      if (!result.path("structuredContent").isObject()) {
        result.remove("structuredContent");
      }
      if (result.get("_meta") instanceof ObjectNode meta
          && meta.without(Protocol.SERVER).isEmpty()) {
        result.remove("_meta");
      }
    }
    return response;
  }

  /**
   * Sets the action that stops the work, replacing any earlier one. It runs at once if the request
   * is already cancelled.
   */
  public void onCancel(Runnable action) {
    synchronized (this) {
      if (!cancelled) {
        onCancel = action;
        return;
      }
    }
    action.run();
  }

  /** Stops the work, and gives no answer. */
  public void cancel() {
    if (markFinished(true)) {
      try {
        stopWork();
      } finally {
        replyChannel.finish(null, 0);
        release();
      }
    }
  }

  /** Stops the work, and answers with an error. */
  public void abort(RpcException failure) {
    if (markFinished(true)) {
      try {
        stopWork();
      } finally {
        finish(failure.toResponse(request.id()));
      }
    }
  }

  private void stopWork() {
    Runnable action;
    synchronized (this) {
      action = onCancel;
    }
    if (action != null) {
      action.run();
    }
  }

  private synchronized boolean markFinished(boolean byCancelling) {
    boolean first = !finished;
    finished = true;
    cancelled |= first && byCancelling;
    return first;
  }

  private RpcException unexpected(Throwable cause) {
    notices.report(UntrustedText.quoted(request.method()) + " failed unexpectedly: " + cause);
    return RpcException.failed("The gateway failed; the operator can see why").reported();
  }

  /**
   * Runs part of the request's work, unless the request has finished. An exception becomes the
   * answer.
   */
  public void runGuarded(Runnable work) {
    try {
      if (!isFinished()) {
        work.run();
      }
    } catch (RpcException e) {
      fail(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(unexpected(e));
    }
  }
}
