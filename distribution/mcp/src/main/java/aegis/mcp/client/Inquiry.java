package aegis.mcp.client;

import aegis.mcp.command.ToolResult;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.Text;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's request. It ends once: it is answered, or cancelled. */
public final class Inquiry {
  private static final Set<String> CACHEABLE =
      Set.of(
          "server/discover",
          Protocol.READ_RESOURCE,
          Listing.TOOLS.method,
          Listing.PROMPTS.method,
          Listing.RESOURCES.method,
          Listing.TEMPLATES.method);

  private final Message request;
  private final boolean modern;
  private final Client client;
  private final Outlet outlet;
  private final Consumer<Inquiry> whenOver;
  private @Nullable Runnable onCancel;
  private boolean over;
  private boolean cancelled;

  public Inquiry(Message request, Client client, Outlet outlet, Consumer<Inquiry> whenOver) {
    this.request = request;
    this.client = client;
    this.outlet = outlet;
    this.whenOver = whenOver;
    modern = Protocol.isModern(request);
  }

  /** Returns the request, which is not to be changed. */
  public Message request() {
    return request;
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
  public boolean send(Message message) {
    boolean open = !isOver();
    if (open) {
      outlet.send(message);
    }
    return open;
  }

  public void answer(ObjectNode result) {
    answer(Message.result(request.id(), result));
  }

  /** Answers in the client's era, whichever era the response is of. */
  public void answer(Message response) {
    if (end(false)) {
      try {
        outlet.finish((modern ? modernized(response) : aged(response)).withId(request.id()).tree());
      } finally {
        whenOver.accept(this);
      }
    }
  }

  public void fail(RpcException failure) {
    answer(failure.toResponse(request.id()));
  }

  /** Fails so that the model reads why: clients show it a tool's result, but seldom an error. */
  public void failVisibly(RpcException failure) {
    if (request.method().equals(Protocol.CALL_TOOL)) {
      answer(ToolResult.error(failure.getMessage()));
    } else {
      fail(failure);
    }
  }

  private Message modernized(Message response) {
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

  private static Message aged(Message response) {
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

  public void cancel() {
    if (end(true)) {
      Runnable action;
      synchronized (this) {
        action = onCancel;
      }
      if (action != null) {
        action.run();
      }
      outlet.finish(null);
      whenOver.accept(this);
    }
  }

  private synchronized boolean end(boolean byCancelling) {
    boolean first = !over;
    over = true;
    cancelled |= first && byCancelling;
    return first;
  }

  /** Does some of the work, and turns its failure into the answer. */
  public void attempt(Runnable work, Consumer<String> operator) {
    try {
      if (!isOver()) {
        work.run();
      }
    } catch (RpcException e) {
      fail(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      operator.accept(Text.quoted(request.method()) + " failed unexpectedly: " + e);
      fail(RpcException.failed("The gateway failed; the operator can see why"));
    }
  }
}
