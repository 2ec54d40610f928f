package aegis.mcp;

import aegis.host.Conversation;
import aegis.mcp.client.ReplyChannel;
import aegis.mcp.command.ToolResult;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import aegis.mcp.users.Caller;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.workspace.Workspace;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A client of a gateway in the same JVM. It declares no capability, so no server can ask it for
 * anything. Cancelling or completing a future cancels its request.
 */
public final class InProcessClient implements AutoCloseable {
  private final GatewayContext context;
  private final McpSession session;
  private final AtomicLong ids = new AtomicLong();

  InProcessClient(McpSessions sessions, Conversation conversation) {
    context = sessions.context();
    session = sessions.open(Caller.within(conversation), conversation.name(), this::decline);
  }

  /** Returns the result of {@code tools/list}, or else an error in the form of a tool's result. */
  public CompletableFuture<JsonNode> listTools() {
    try (Reservation memory = context.memory().open()) {
      return request(ListKind.TOOLS.method, Json.object(), memory);
    }
  }

  /** Returns the result of {@code tools/call}. Every refusal and failure comes as such a result. */
  public CompletableFuture<JsonNode> callTool(String name, String arguments) {
    try (RawMessage text = ToolArguments.read(arguments, context.memory())) {
      ObjectNode params = Json.object().put("name", name);
      params.set("arguments", ToolArguments.parse(text));
      return request(Protocol.CALL_TOOL, params, text.memory());
    } catch (RpcException e) {
      context.notices().refusedClient(e);
      return CompletableFuture.completedFuture(ToolResult.error(e.getMessage()));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  private CompletableFuture<JsonNode> request(
      String method, ObjectNode params, Reservation memory) {
    CompletableFuture<JsonNode> result = new CompletableFuture<>();
    RpcMessage request =
        RpcMessage.ofMethod(method, params).withId(params.numberNode(ids.incrementAndGet()));
    Runnable cancel = session.receive(request.tree(), memory, new Reply(result));
    result.whenComplete((answer, failure) -> cancel.run());
    return result;
  }

  /** Drops a notification, and answers a request with an error. */
  private void decline(RpcMessage message) {
    if (message.isRequest()) {
      RpcMessage error =
          new RpcException(RpcException.METHOD_NOT_FOUND, "This client takes no requests")
              .toResponse(message.id());
      try (Reservation memory = context.memory().open()) {
        session.receive(error.tree(), memory, new Reply(new CompletableFuture<>()));
      }
    }
  }

  /** Returns the open workspace of each configured tool that has made one, by the tool's key. */
  public Map<String, Workspace> workspaces() {
    return session.workspaces().open();
  }

  /** Stops the servers, which restart when they are needed. */
  public void suspend() {
    session.suspend();
  }

  /** Ends the calls, the servers and the workspaces. The conversation keeps its label. */
  @Override
  public void close() {
    session.close();
  }

  private final class Reply implements ReplyChannel {
    private final CompletableFuture<JsonNode> result;

    Reply(CompletableFuture<JsonNode> result) {
      this.result = result;
    }

    @Override
    public void send(RpcMessage message) {
      decline(message);
    }

    @Override
    public void finish(@Nullable Payload response, int errorCode) {
      if (response == null) {
        result.cancel(false);
      } else {
        // This thread may be the one that reads a server, and the future's actions may block.
        context.threads().executeOrRun(() -> deliver(response));
      }
    }

    private void deliver(Payload response) {
      try (response) {
        RpcMessage answer = RpcMessage.of(Json.parse(response.drain()));
        result.complete(
            answer.isError()
                ? ToolResult.error(answer.error().path("message").asText())
                : answer.result());
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        context.notices().report("an answer could not be handed to the application: " + e);
        result.complete(ToolResult.error("The answer was dropped; the operator can see why"));
      }
    }
  }
}
