package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.connection.AllowedServerRequests;
import aegis.mcp.connection.Handshake;
import aegis.mcp.connection.PendingRequest;
import aegis.mcp.connection.ServerProfile;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request of the agent's on its way through a server, in any pairing of eras. */
public final class RelayedRequest implements PendingRequest.Asker {
  static final String STATE = "requestState";
  static final String REQUESTS = "inputRequests";
  static final String RESPONSES = "inputResponses";
  static final String INPUT_REQUIRED = "input_required";

  private static final int MOST_ROUNDS = 32;
  private static final List<String> MODERN_META =
      List.of(Protocol.VERSION, Protocol.CAPABILITIES, Protocol.CLIENT, Protocol.LOG_LEVEL);

  private final ConnectedServer server;
  private final ClientRequest first;
  private final RpcMessage request;
  private final String operation;
  private final int round;
  private final String id;
  private final Exchange exchange;
  private volatile @Nullable PendingRequest pending;
  private @Nullable InputRequiredBridge detour;

  private RelayedRequest(
      ConnectedServer server,
      ClientRequest first,
      RpcMessage request,
      String operation,
      int round) {
    this.server = server;
    this.first = first;
    this.request = request.withId(server.link().newId());
    this.operation = operation;
    this.round = round;
    id = request.id().asText();
    exchange = server.admit(operation);
  }

  /**
   * Sends a request on, if the membrane allows, and sees to its answer.
   *
   * @param request a copy of the client's, with the server's own names in it
   * @param operation for the audit log; it holds nothing that the agent chose freely
   */
  public static void start(
      ConnectedServer server, ClientRequest inquiry, RpcMessage request, String operation) {
    if (inquiry.isModern() && !server.dialect().modern() && request.params().has(STATE)) {
      InputRequiredBridge.resume(server, inquiry, operation);
    } else {
      new RelayedRequest(server, inquiry, request, operation, 1).send();
    }
  }

  private void send() {
    if (exchange.refusal().isPresent()) {
      first.failVisibly(
          new RpcException(RpcException.REFUSED, exchange.refusal().get()).reported());
      return;
    }
    if (first.isOver()) {
      // It was cancelled while the audit log held up its admission.
      exchange.severed(0);
      return;
    }
    translate();
    server.relays.put(id, this);
    server.link().request(request, server.link().timeLimit(), this);
    first.onCancel(this::cancel);
  }

  private void translate() {
    ObjectNode params = request.params();
    // The gateway declares no tasks, and must then treat a request for one as a plain request.
    params.remove("task");
    if (params.get("_meta") instanceof ObjectNode meta) {
      if (meta.has(Protocol.PROGRESS_TOKEN)) {
        meta.put(Protocol.PROGRESS_TOKEN, id);
      }
      if (meta.remove(MODERN_META).isEmpty()) {
        params.remove("_meta");
      }
    }
    if (server.dialect().modern()) {
      ServerProfile.describe(
          request,
          AllowedServerRequests.announced(first.capabilities(), server.offering.tool().allowed()));
      first
          .logLevel()
          .ifPresent(level -> Json.child(params, "_meta").put(Protocol.LOG_LEVEL, level));
    } else if (first.isModern()) {
      first.logLevel().ifPresent(server::wantLogs);
    }
  }

  String operation() {
    return operation;
  }

  @Override
  public void sending(PendingRequest sent) {
    pending = sent;
  }

  /** Keeps the client's request reserved in memory until some work is over. */
  void retainUntil(CompletableFuture<?> work) {
    first.memory().retainUntil(work);
  }

  @Nullable PendingRequest pending() {
    return pending;
  }

  private int sent() {
    PendingRequest sent = pending();
    return sent == null ? 0 : sent.size();
  }

  private synchronized @Nullable InputRequiredBridge detour() {
    return detour;
  }

  /** Returns the client's latest request for this. A modern client makes one for each round. */
  ClientRequest inquiry() {
    InputRequiredBridge taken = detour();
    return taken == null ? first : taken.latest();
  }

  void cancel() {
    PendingRequest sent = pending();
    if (sent != null && server.link().cancel(sent)) {
      server.relays.remove(id);
      exchange.severed(sent.size());
      Optional.ofNullable(detour()).ifPresent(InputRequiredBridge::release);
    }
  }

  void progress(RpcMessage notification) {
    ClientRequest inquiry = inquiry();
    JsonNode token = inquiry.request().meta(Protocol.PROGRESS_TOKEN);
    if (!token.isMissingNode()) {
      notification.params().set(Protocol.PROGRESS_TOKEN, token);
      inquiry.send(notification);
    }
  }

  /** Puts a legacy server's request to the client. */
  CompletableFuture<RpcMessage> ask(RpcMessage question) {
    if (!first.isModern()) {
      return server.services.client().ask(question, first);
    }
    InputRequiredBridge taken;
    synchronized (this) {
      taken = detour != null ? detour : new InputRequiredBridge(server, this, first);
      detour = taken;
    }
    return taken.ask(question);
  }

  private void conclude(Consumer<ClientRequest> answer) {
    server.relays.remove(id);
    Consumer<ClientRequest> guarded = inquiry -> inquiry.attempt(() -> answer.accept(inquiry));
    InputRequiredBridge taken = detour();
    if (taken == null) {
      guarded.accept(first);
    } else {
      taken.conclude(guarded);
    }
  }

  @Override
  public void failed(String why, boolean atLimit) {
    if (atLimit) {
      exchange.timedOut(sent());
    } else {
      exchange.severed(sent());
    }
    RpcException failure = RpcException.failed(why);
    conclude(
        inquiry -> inquiry.failVisibly(server.link().hasEnded() ? failure.reported() : failure));
  }

  @Override
  public void replied(RpcMessage response, int bytes) {
    complete(exchange, response, sent(), bytes);
    server.addresses.noteLinks(response.result());
    boolean isKept =
        detour() != null || response.result().has(REQUESTS) || response.result().has(STATE);
    if (isKept && !first.memory().tryGrow(Json.weight(response.tree()), Duration.ZERO)) {
      conclude(inquiry -> inquiry.failVisibly(RpcException.noMemory(server.services.memory())));
      return;
    }
    conclude(
        inquiry -> {
          try {
            deliver(inquiry, response);
          } catch (RpcException e) {
            inquiry.failVisibly(e);
          }
        });
  }

  /** Audits a server's response, as an error if it is one or its result says so. */
  static void complete(Exchange exchange, RpcMessage response, long sent, long received) {
    if (response.isError() || response.result().path("isError").booleanValue()) {
      exchange.completedWithError(sent, received);
    } else {
      exchange.completed(sent, received);
    }
  }

  /** A result or an error can ask the client for things too, whatever era the server claims. */
  private void deliver(ClientRequest inquiry, RpcMessage response) {
    ObjectNode result = response.result();
    if (response.isError()
        && response.error().path("code").asInt() == RpcException.URL_ELICITATION_REQUIRED) {
      ServerRequests.granted(server, "elicitation/create");
      if (inquiry.isModern()) {
        response.error().put("code", RpcException.INTERNAL_ERROR);
      }
    }
    result
        .path(REQUESTS)
        .forEach(question -> ServerRequests.granted(server, question.path("method").asText()));
    if (!inquiry.isModern() && result.path("resultType").asText().equals(INPUT_REQUIRED)) {
      gatherAndRetry(result);
    } else {
      inquiry.answer(response);
    }
  }

  /** Does for a legacy client what a modern one would do itself. */
  @SuppressWarnings("FutureReturnValueIgnored") // The action reports all that there is.
  private void gatherAndRetry(ObjectNode result) {
    if (round == MOST_ROUNDS || result.path(REQUESTS).size() > MOST_ROUNDS) {
      throw RpcException.failed(server.offering + " asks for input without end");
    }
    for (JsonNode question : result.path(REQUESTS)) {
      String kind = ServerRequests.granted(server, question.path("method").asText());
      if (!first.capabilities().has(kind)) {
        throw RpcException.failed(server.offering + " needs " + kind + ", which this client lacks");
      }
    }
    Map<String, CompletableFuture<RpcMessage>> answers = new LinkedHashMap<>();
    result
        .path(REQUESTS)
        .forEachEntry(
            (key, question) ->
                answers.put(
                    key,
                    ask(
                        RpcMessage.calling(
                            question.path("method").asText(),
                            Json.child((ObjectNode) question, "params")))));
    answers.values().forEach(this::reserveAnswer);
    first.onCancel(() -> answers.values().forEach(answer -> answer.cancel(false)));
    CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (done, failure) -> server.services.later(first, () -> retry(result, answers)));
  }

  /** An answer is kept until all have come. */
  @SuppressWarnings("FutureReturnValueIgnored") // The request reports the failure.
  private void reserveAnswer(CompletableFuture<RpcMessage> answer) {
    answer.thenAccept(
        response -> {
          if (!first.memory().tryGrow(Json.weight(response.tree()), Duration.ZERO)) {
            RpcException refusal = RpcException.noMemory(server.services.memory());
            server.services.notices().refusedClient(refusal);
            first.abort(refusal);
          }
        });
  }

  private void retry(ObjectNode result, Map<String, CompletableFuture<RpcMessage>> answers) {
    RpcMessage again = request.copy();
    again.params().remove(List.of(STATE, RESPONSES));
    if (result.has(STATE)) {
      again.params().set(STATE, result.get(STATE));
    }
    answers.forEach(
        (key, answer) -> {
          RpcMessage response = Handshake.await(answer);
          if (response.isError()) {
            throw RpcException.failed(
                "The client declined what "
                    + server.offering
                    + " asked: "
                    + UntrustedText.quoted(response.error().path("message").asText()));
          }
          Json.child(again.params(), RESPONSES).set(key, response.result());
        });
    new RelayedRequest(server, first, again, operation, round + 1).send();
  }
}
