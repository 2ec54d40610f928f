package aegis.mcp.relay;

import aegis.mcp.client.ClientRequest;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a legacy server's requests to a modern client, which accepts no requests. The client's
 * own request is answered with "input required" while the server's call stays open, and the
 * client's retry brings the answers.
 */
final class InputRequiredBridge {
  private static final Duration RETRY_TIMEOUT = Duration.ofMinutes(15);

  private record Question(RpcMessage request, CompletableFuture<RpcMessage> answer) {}

  private final ConnectedServer server;
  private final RelayedRequest relay;
  private final Map<String, Question> questions = new LinkedHashMap<>();

  /** Completes when the client's requests need no longer be kept. */
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  private volatile ClientRequest latest;
  private volatile Instant askedAt = Instant.now();
  private int count;
  private @Nullable Consumer<ClientRequest> conclusion;

  /**
   * The {@code requestState} that the retry must send, or null while a request of the client is
   * open.
   */
  private volatile @Nullable String state;

  InputRequiredBridge(ConnectedServer server, RelayedRequest relay, ClientRequest clientRequest) {
    this.server = server;
    this.relay = relay;
    latest = clientRequest;
    relay.retainUntil(released);
  }

  /** Releases the memory of the client's requests. */
  void release() {
    released.complete(null);
  }

  static void resume(ConnectedServer server, ClientRequest retry, String operation) {
    String state = retry.request().text(RelayedRequest.STATE);
    InputRequiredBridge bridge = server.bridges.get(state);
    if (bridge == null
        || !bridge.relay.operation().equals(operation)
        || !server.bridges.remove(state, bridge)) {
      throw RpcException.invalidParams(
          "The requestState is unknown, used or expired. Begin the request anew");
    }
    bridge.resume(retry);
  }

  ClientRequest latest() {
    return latest;
  }

  synchronized CompletableFuture<RpcMessage> ask(RpcMessage request) {
    Question question = new Question(request, new CompletableFuture<>());
    questions.values().removeIf(old -> old.answer().isDone());
    questions.put("q" + ++count, question);
    advance();
    return question.answer();
  }

  /**
   * Stores the call's result until the client has a request open. The server's questions stay open
   * until then, since they may belong to another call.
   */
  synchronized void conclude(Consumer<ClientRequest> answer) {
    conclusion = answer;
    advance();
  }

  private synchronized void withdrawQuestions() {
    questions.values().forEach(question -> question.answer().cancel(false));
  }

  private synchronized void resume(ClientRequest retry) {
    latest = retry;
    retry.memory().retainUntil(released);
    state = null;
    retry.onCancel(relay::cancel);
    JsonNode responses = retry.request().params().path(RelayedRequest.RESPONSES);
    questions.forEach(
        (key, question) -> {
          if (responses.get(key) instanceof ObjectNode result) {
            question.answer().complete(RpcMessage.result(question.request().id(), result));
          }
        });
    advance();
  }

  private void advance() {
    if (state != null) {
      return;
    }
    if (conclusion != null) {
      withdrawQuestions();
      conclusion.accept(latest);
      release();
      return;
    }
    ObjectNode asked = Json.object();
    questions.forEach(
        (key, question) -> {
          if (!question.answer().isDone()) {
            asked
                .putObject(key)
                .put("method", question.request().method())
                .set("params", question.request().params());
          }
        });
    if (!asked.isEmpty()) {
      String next = UUID.randomUUID().toString();
      state = next;
      askedAt = Instant.now();
      server.bridges.put(next, this);
      latest.answer(
          Json.object()
              .put("resultType", RelayedRequest.INPUT_REQUIRED)
              .put(RelayedRequest.STATE, next)
              .<ObjectNode>set(RelayedRequest.REQUESTS, asked));
    }
  }

  /** Cancels the call if the client has not retried in time. It does not block. */
  void expire() {
    String known = state;
    if (known != null
        && askedAt.plus(RETRY_TIMEOUT).isBefore(Instant.now())
        && server.bridges.remove(known, this)) {
      relay.cancel();
      withdrawQuestions();
      release();
      server
          .services
          .notices()
          .report(
              "cancelled a request to %s: the client gave no input for %d minutes"
                  .formatted(server.entry, RETRY_TIMEOUT.toMinutes()));
    }
  }
}
