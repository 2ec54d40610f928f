package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.command.ToolResult;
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

/**
 * One request from the agent that is relayed to a server. It translates between the client's and
 * the server's eras.
 */
public final class RelayedRequest implements PendingRequest.Callback {
  static final String STATE = "requestState";
  static final String REQUESTS = "inputRequests";
  static final String RESPONSES = "inputResponses";
  static final String INPUT_REQUIRED = "input_required";

  private static final int MAX_ROUNDS = 32;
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
  private @Nullable InputRequiredBridge bridge;

  private RelayedRequest(
      ConnectedServer server,
      ClientRequest first,
      RpcMessage request,
      String operation,
      int round) {
    this.server = server;
    this.first = first;
    this.request = request.withId(server.connection().newId());
    this.operation = operation;
    this.round = round;
    id = request.id().asText();
    exchange = server.admit(operation);
  }

  /**
   * Forwards a request if the membrane admits it, and later forwards the answer.
   *
   * @param request a copy of the client's request, with the server's own names in it
   * @param operation for the audit log; it must hold no free text from the agent
   */
  public static void start(
      ConnectedServer server, ClientRequest clientRequest, RpcMessage request, String operation) {
    if (resumes(server, clientRequest)) {
      InputRequiredBridge.resume(server, clientRequest, operation);
    } else {
      new RelayedRequest(server, clientRequest, request, operation, 1).send();
    }
  }

  /** Tells whether a request only brings input for a call that the server is already running. */
  public static boolean resumes(ConnectedServer server, ClientRequest clientRequest) {
    return clientRequest.isModern()
        && !server.profile().modern()
        && clientRequest.request().params().has(STATE);
  }

  private void send() {
    if (exchange.refusal().isPresent()) {
      first.failAsToolResult(
          new RpcException(RpcException.REFUSED, exchange.refusal().get()).reported());
      return;
    }
    if (first.isFinished()) {
      // It was cancelled while the audit log held up its admission.
      exchange.severed(0);
      return;
    }
    translate();
    server.relays.put(id, this);
    server.connection().request(request, server.connection().timeLimit(), this);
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
    if (server.profile().modern()) {
      ServerProfile.describe(
          request,
          AllowedServerRequests.announced(first.capabilities(), server.entry.tool().allowed()));
      first
          .logLevel()
          .ifPresent(level -> Json.child(params, "_meta").put(Protocol.LOG_LEVEL, level));
    } else if (first.isModern()) {
      first.logLevel().ifPresent(server::requestLogLevel);
    }
  }

  String operation() {
    return operation;
  }

  @Override
  public void sending(PendingRequest sent) {
    pending = sent;
  }

  /** Keeps the memory of the client's request reserved until the future completes. */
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

  private synchronized @Nullable InputRequiredBridge bridge() {
    return bridge;
  }

  /**
   * Returns the client's latest request for this call. A modern client sends a new one for each
   * round of input.
   */
  ClientRequest clientRequest() {
    InputRequiredBridge current = bridge();
    return current == null ? first : current.latest();
  }

  void cancel() {
    PendingRequest sent = pending();
    if (sent != null && server.connection().cancel(sent)) {
      server.relays.remove(id);
      exchange.severed(sent.size());
      Optional.ofNullable(bridge()).ifPresent(InputRequiredBridge::release);
    }
  }

  void progress(RpcMessage notification) {
    ClientRequest clientRequest = clientRequest();
    JsonNode token = clientRequest.request().meta(Protocol.PROGRESS_TOKEN);
    if (!token.isMissingNode()) {
      notification.params().set(Protocol.PROGRESS_TOKEN, token);
      clientRequest.shiftProgress(notification.params());
      server.disclose();
      clientRequest.send(notification);
    }
  }

  /** Sends a legacy server's request to the client. */
  CompletableFuture<RpcMessage> ask(RpcMessage question) {
    if (!first.isModern()) {
      return server.services.client().ask(question, first);
    }
    InputRequiredBridge current;
    synchronized (this) {
      current = bridge != null ? bridge : new InputRequiredBridge(server, this, first);
      bridge = current;
    }
    return current.ask(question);
  }

  private void conclude(Consumer<ClientRequest> answer) {
    server.relays.remove(id);
    Consumer<ClientRequest> guarded =
        clientRequest -> clientRequest.runGuarded(() -> answer.accept(clientRequest));
    InputRequiredBridge current = bridge();
    if (current == null) {
      guarded.accept(first);
    } else {
      current.conclude(guarded);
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
        clientRequest ->
            clientRequest.failAsToolResult(
                server.connection().hasEnded() ? failure.reported() : failure));
  }

  @Override
  public void replied(RpcMessage response, int bytes) {
    if (request.method().equals("tools/call") && !server.connection().server().checkpoint()) {
      failed(server.entry + " has answered, but its writes could not be saved", false);
      return;
    }
    complete(exchange, response, sent(), bytes);
    server.resourceUris.recordLinks(response.result());
    if (request.method().equals("tools/call")) {
      ToolResult.addNotes(response, exchange.notes());
    }
    boolean isKept =
        bridge() != null || response.result().has(REQUESTS) || response.result().has(STATE);
    if (isKept && !first.memory().tryGrow(Json.estimateMemory(response.tree()), Duration.ZERO)) {
      conclude(
          clientRequest ->
              clientRequest.failAsToolResult(RpcException.noMemory(server.services.memory())));
      return;
    }
    conclude(
        clientRequest -> {
          try {
            deliver(clientRequest, response);
          } catch (RpcException e) {
            clientRequest.failAsToolResult(e);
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

  /**
   * A result or an error can also ask the client for input, whatever era the server claims, so its
   * grants are checked here too.
   */
  private void deliver(ClientRequest clientRequest, RpcMessage response) {
    // The operator may have declassified the conversation since the request was admitted.
    server.disclose();
    ObjectNode result = response.result();
    if (response.isError()
        && response.error().path("code").asInt() == RpcException.URL_ELICITATION_REQUIRED) {
      ServerRequests.granted(server, "elicitation/create");
      if (clientRequest.isModern()) {
        response.error().put("code", RpcException.INTERNAL_ERROR);
      }
    }
    result
        .path(REQUESTS)
        .forEach(question -> ServerRequests.granted(server, question.path("method").asText()));
    if (!clientRequest.isModern() && result.path("resultType").asText().equals(INPUT_REQUIRED)) {
      gatherAndRetry(result);
    } else {
      clientRequest.answer(response);
    }
  }

  /**
   * Collects the requested input from a legacy client and retries the call, as a modern client
   * would do itself.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The action handles every outcome.
  private void gatherAndRetry(ObjectNode result) {
    if (round == MAX_ROUNDS || result.path(REQUESTS).size() > MAX_ROUNDS) {
      throw RpcException.failed(server.entry + " asks for input without end");
    }
    for (JsonNode question : result.path(REQUESTS)) {
      String kind = ServerRequests.granted(server, question.path("method").asText());
      if (!first.capabilities().has(kind)) {
        throw RpcException.failed(server.entry + " needs " + kind + ", which this client lacks");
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
                        RpcMessage.ofMethod(
                            question.path("method").asText(),
                            Json.child((ObjectNode) question, "params")))));
    answers.values().forEach(this::reserveAnswer);
    first.onCancel(() -> answers.values().forEach(answer -> answer.cancel(false)));
    CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (done, failure) -> server.services.runAsync(first, () -> retry(result, answers)));
  }

  /** Reserves memory for an answer, which is kept until all have arrived. */
  @SuppressWarnings("FutureReturnValueIgnored") // The request reports the failure.
  private void reserveAnswer(CompletableFuture<RpcMessage> answer) {
    answer.thenAccept(
        response -> {
          if (!first.memory().tryGrow(Json.estimateMemory(response.tree()), Duration.ZERO)) {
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
                    + server.entry
                    + " asked: "
                    + UntrustedText.quoted(response.error().path("message").asText()));
          }
          Json.child(again.params(), RESPONSES).set(key, response.result());
        });
    new RelayedRequest(server, first, again, operation, round + 1).send();
  }
}
