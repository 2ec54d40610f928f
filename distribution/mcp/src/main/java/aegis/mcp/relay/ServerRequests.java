package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.client.ClientState;
import aegis.mcp.connection.AllowedServerRequests;
import aegis.mcp.connection.PendingRequest;
import aegis.mcp.memory.Reservation;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The requests that a legacy server makes of the client. */
final class ServerRequests {
  private static final int MAX_OPEN_REQUESTS = 64;

  private final ConnectedServer server;
  private final Map<JsonNode, CompletableFuture<RpcMessage>> open = new ConcurrentHashMap<>();

  ServerRequests(ConnectedServer server) {
    this.server = server;
  }

  /** Returns the capability that a request needs, or throws unless the config grants that. */
  static String granted(ConnectedServer server, String method) {
    String kind =
        AllowedServerRequests.kind(method)
            .orElseThrow(
                () ->
                    new RpcException(
                        RpcException.METHOD_NOT_FOUND,
                        "A server cannot ask a client for " + UntrustedText.quoted(method)));
    if (!server.entry.tool().allowed().contains(kind)) {
      throw server.refuse(
          method,
          "%s asked for %s, which the operator has not allowed it".formatted(server.entry, kind));
    }
    return kind;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The action handles every outcome.
  void receive(RpcMessage request) {
    JsonNode id = request.id();
    List<RelayedRequest> waiting = server.inFlight();
    CompletableFuture<RpcMessage> answer;
    try (Reservation memory = server.services.memory().open()) {
      String kind = granted(server, request.method());
      RpcException.reserve(memory, Json.estimateMemory(request.tree()));
      answer = ask(request, kind, waiting);
      memory.retainUntil(answer);
    } catch (RpcException e) {
      report(e);
      server.connection().send(e.toResponse(id));
      return;
    }
    open.put(id, answer);
    waiting.forEach(relay -> relay.retainUntil(answer));
    String method = request.method();
    List<PendingRequest> paused =
        waiting.stream().map(RelayedRequest::pending).filter(Objects::nonNull).toList();
    paused.forEach(PendingRequest::pause);
    answer.whenComplete(
        (response, failure) -> {
          open.remove(id);
          paused.forEach(PendingRequest::resume);
          if (failure == null) {
            forwardAsync(method, response.withId(id));
          } else {
            server
                .connection()
                .send(RpcException.failed("The client gave no answer").toResponse(id));
          }
        });
  }

  /**
   * On stdio a server's request does not name the call that caused it, so it is attached to the
   * newest call whose client can answer it. A call that waits for its client's retry is chosen
   * last, since the retry may never come.
   */
  private CompletableFuture<RpcMessage> ask(
      RpcMessage request, String kind, List<RelayedRequest> waiting) {
    if (open.size() >= MAX_OPEN_REQUESTS || open.containsKey(request.id())) {
      throw new RpcException(
          RpcException.INVALID_REQUEST,
          MAX_OPEN_REQUESTS + " requests wait for the client, or one with this id");
    }
    Optional<RelayedRequest> during =
        waiting.stream()
            .filter(relay -> relay.clientRequest().capabilities().has(kind))
            .reduce(
                (older, newer) ->
                    newer.clientRequest().isFinished() && !older.clientRequest().isFinished()
                        ? older
                        : newer);
    ClientState client = server.services.client();
    if (during.isEmpty() && !client.capabilities().has(kind)) {
      throw new RpcException(
          RpcException.METHOD_NOT_FOUND, "The client cannot be asked for " + kind + " now");
    }
    server.disclose();
    return during.map(relay -> relay.ask(request)).orElseGet(() -> client.ask(request, null));
  }

  private void report(RpcException refusal) {
    if (!refusal.isReported()) {
      server
          .services
          .notices()
          .reportThrottled(
              "refused requests of " + server.entry,
              "refused a request of " + server.entry + ": " + refusal.getMessage());
    }
  }

  /**
   * Forwards on another thread, because admission may wait for the audit log and this thread reads
   * the client's cancellations.
   */
  private void forwardAsync(String method, RpcMessage response) {
    Reservation memory = server.services.memory().open();
    try {
      RpcException.reserve(memory, Json.estimateMemory(response.tree()));
      server
          .services
          .threads()
          .execute(
              () -> {
                try (memory) {
                  forward(method, response);
                }
              });
    } catch (RpcException e) {
      memory.close();
      report(e);
      server.connection().send(e.toResponse(response.id()));
    }
  }

  /**
   * The answer needs its own admission, since the conversation may have received a secret since the
   * call began.
   */
  private void forward(String method, RpcMessage response) {
    Exchange exchange = server.admit(method + " answer");
    if (exchange.refusal().isPresent()) {
      String why = "the conversation holds data that this server may not receive";
      server.connection().send(RpcException.refused(why).toResponse(response.id()));
    } else {
      exchange.completed(server.connection().send(response), 0);
    }
  }

  void withdraw(JsonNode id) {
    CompletableFuture<RpcMessage> answer = open.get(id);
    if (answer != null) {
      answer.cancel(false);
    }
  }

  void withdrawAll() {
    open.keySet().forEach(this::withdraw);
  }
}
