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
 * Carries a legacy server's questions to a modern client. That client takes no requests, so its own
 * is answered "input required" while the server's call stays open, and its retry brings the
 * answers.
 */
final class InputRequiredBridge {
  private static final Duration KEPT = Duration.ofMinutes(15);

  private record Question(RpcMessage request, CompletableFuture<RpcMessage> answer) {}

  private final ConnectedServer server;
  private final RelayedRequest relay;
  private final Map<String, Question> questions = new LinkedHashMap<>();

  /** Completes when the client's requests need no longer be kept. */
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  private volatile ClientRequest latest;
  private volatile Instant left = Instant.now();
  private int count;
  private @Nullable Consumer<ClientRequest> conclusion;

  /** What the retry will quote; null while a request of the client's is open. */
  private volatile @Nullable String state;

  InputRequiredBridge(ConnectedServer server, RelayedRequest relay, ClientRequest inquiry) {
    this.server = server;
    this.relay = relay;
    latest = inquiry;
    relay.retainUntil(released);
  }

  /** Gives back the memory of the client's requests. */
  void release() {
    released.complete(null);
  }

  static void resume(ConnectedServer server, ClientRequest retry, String operation) {
    String state = retry.request().text(RelayedRequest.STATE);
    InputRequiredBridge detour = server.detours.get(state);
    if (detour == null
        || !detour.relay.operation().equals(operation)
        || !server.detours.remove(state, detour)) {
      throw RpcException.invalidParams(
          "The requestState is unknown, used or expired. Begin the request anew");
    }
    detour.resume(retry);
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
   * Takes the call's end, and keeps it until the client is there. Its questions stay open till
   * then, since they may serve another call.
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
      left = Instant.now();
      server.detours.put(next, this);
      latest.answer(
          Json.object()
              .put("resultType", RelayedRequest.INPUT_REQUIRED)
              .put(RelayedRequest.STATE, next)
              .<ObjectNode>set(RelayedRequest.REQUESTS, asked));
    }
  }

  /** Gives up on a client that has not come back. It does not block. */
  void expire() {
    String known = state;
    if (known != null
        && left.plus(KEPT).isBefore(Instant.now())
        && server.detours.remove(known, this)) {
      relay.cancel();
      withdrawQuestions();
      release();
      server
          .services
          .notices()
          .report(
              "cancelled a request to %s: the client gave no input for %d minutes"
                  .formatted(server.offering, KEPT.toMinutes()));
    }
  }
}
