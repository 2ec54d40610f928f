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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's request. It ends once: it is answered, or cancelled. */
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
  private final ReplyChannel outlet;
  private final Reservation memory;
  private final GatewayNotices notices;
  private final Consumer<ClientRequest> whenOver;
  private @Nullable Runnable onCancel;
  private boolean over;
  private boolean cancelled;

  /** Takes the reservation that covers the request, and retains it until the request is over. */
  public ClientRequest(
      RpcMessage request,
      ClientState client,
      ReplyChannel outlet,
      Reservation memory,
      GatewayNotices notices,
      Consumer<ClientRequest> whenOver) {
    this.memory = memory.retain();
    this.notices = notices;
    this.request = request;
    this.client = client;
    this.outlet = outlet;
    this.whenOver = whenOver;
    modern = Protocol.isModern(request);
  }

  /** Returns the request, which is not to be changed. */
  public RpcMessage request() {
    return request;
  }

  /** Returns the request's reservation. Whoever keeps the request past its end must retain it. */
  public Reservation memory() {
    return memory;
  }

  /** Reserves more memory until the request is over, or throws {@link RpcException}. */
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

  /** Returns the least severe level that the client wants logs of, if it wants any. */
  public Optional<String> logLevel() {
    return modern
        ? Optional.ofNullable(request.meta(Protocol.LOG_LEVEL).textValue())
        : Optional.of(client.logLevel().orElse("debug"));
  }

  public synchronized boolean isOver() {
    return over;
  }

  /** Sends a message that belongs to this request, and tells whether it was still open. */
  public boolean send(RpcMessage message) {
    boolean open = !isOver();
    if (open) {
      outlet.send(message);
    }
    return open;
  }

  public void answer(ObjectNode result) {
    answer(RpcMessage.result(request.id(), result));
  }

  /**
   * Answers in the client's era, whichever era the response is of. A large response may wait a few
   * seconds for memory.
   */
  public void answer(RpcMessage response) {
    if (end(false)) {
      finish(response);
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
      sent = inClientsEra(visible(failure));
      payload = Payload.ofShort(sent, budget);
    }
    try {
      outlet.finish(payload, sent.error().path("code").asInt());
    } finally {
      release();
    }
  }

  private void release() {
    memory.close();
    whenOver.accept(this);
  }

  private RpcMessage inClientsEra(RpcMessage response) {
    return (modern ? modernized(response) : aged(response)).withId(request.id());
  }

  /** Fails, and tells the operator. */
  public void fail(RpcException failure) {
    if (end(false)) {
      notices.refusedClient(failure);
      finish(failure.toResponse(request.id()));
    }
  }

  /** Fails so that the model reads why: clients show it a tool's result, but seldom an error. */
  public void failVisibly(RpcException failure) {
    if (end(false)) {
      notices.refusedClient(failure);
      finish(visible(failure));
    }
  }

  private RpcMessage visible(RpcException failure) {
    return request.method().equals(Protocol.CALL_TOOL)
        ? RpcMessage.result(request.id(), ToolResult.error(failure.getMessage()))
        : failure.toResponse(request.id());
  }

  private RpcMessage modernized(RpcMessage response) {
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
      // A cache would hand data to a conversation that never took its label.
      result.put("ttlMs", 0).put("cacheScope", "private");
    }
    return response;
  }

  private static RpcMessage aged(RpcMessage response) {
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

  /** Sets what stops the work, in place of what was set before. It runs now if that is too late. */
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
    if (end(true)) {
      try {
        stopWork();
      } finally {
        outlet.finish(null, 0);
        release();
      }
    }
  }

  /** Stops the work, and answers with an error. */
  public void abort(RpcException failure) {
    if (end(true)) {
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

  private synchronized boolean end(boolean byCancelling) {
    boolean first = !over;
    over = true;
    cancelled |= first && byCancelling;
    return first;
  }

  private RpcException unexpected(Throwable cause) {
    notices.report(UntrustedText.quoted(request.method()) + " failed unexpectedly: " + cause);
    return RpcException.failed("The gateway failed; the operator can see why").reported();
  }

  /** Does some of the work, and turns its failure into the answer. */
  public void attempt(Runnable work) {
    try {
      if (!isOver()) {
        work.run();
      }
    } catch (RpcException e) {
      fail(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail(unexpected(e));
    }
  }
}
