package aegis.mcp.connection;

import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/**
 * Negotiates the protocol era with a server. The client's era is tried first, so that a server that
 * supports both needs no translation.
 */
public final class Handshake {
  /** A server with a short time limit for each call may still need longer to start. */
  private static final Duration MIN_START_TIMEOUT = Duration.ofMinutes(2);

  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration PING_TIMEOUT = Duration.ofSeconds(30);

  private final ServerConnection connection;
  private final ObjectNode announced;

  private Handshake(ServerConnection connection, ObjectNode announced) {
    this.connection = connection;
    this.announced = announced;
  }

  /** Returns the time that a server has to start and to list its tools. */
  public static Duration startTimeout(ServerConnection connection) {
    return Collections.max(List.of(connection.timeLimit(), MIN_START_TIMEOUT));
  }

  /**
   * Performs the handshake.
   *
   * @param version the client's protocol version
   * @throws RpcException with a message for the operator
   */
  public static ServerProfile with(
      ServerConnection connection, String version, ObjectNode announced) {
    Handshake handshake = new Handshake(connection, announced);
    return version.equals(Protocol.MODERN)
        ? handshake.modernFirst()
        : handshake.legacyFirst(version);
  }

  private ServerProfile legacyFirst(String version) {
    RpcMessage reply = initialize(version);
    return legacy(reply).or(() -> modern(await(discover()))).orElseThrow(() -> mismatch(reply));
  }

  /**
   * If the probe gets no answer, the server is either legacy or slow to start. A ping tells which.
   * Sending {@code initialize} instead would commit a server that supports both eras to the legacy
   * one.
   */
  private ServerProfile modernFirst() {
    CompletableFuture<RpcMessage> probe = discover();
    boolean answered = completesWithin(probe, PROBE_TIMEOUT);
    if (!answered) {
      answered =
          completesWithin(CompletableFuture.anyOf(probe, askModern("ping")), PING_TIMEOUT)
              && completesWithin(probe, PROBE_TIMEOUT);
    }
    Optional<ServerProfile> found = answered ? modern(await(probe)) : Optional.empty();
    if (found.isPresent()) {
      return found.get();
    }
    RpcMessage reply = initialize(Protocol.LATEST_LEGACY);
    return legacy(reply).or(() -> modern(await(probe))).orElseThrow(() -> mismatch(reply));
  }

  private static boolean completesWithin(CompletableFuture<?> reply, Duration timeout) {
    return await(
        reply
            .thenApply(any -> true)
            .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS));
  }

  private CompletableFuture<RpcMessage> discover() {
    return askModern("server/discover");
  }

  private CompletableFuture<RpcMessage> askModern(String method) {
    RpcMessage request = RpcMessage.ofMethod(method, Json.object());
    ServerProfile.describe(request, announced);
    return connection.ask(request, startTimeout(connection));
  }

  private RpcMessage initialize(String version) {
    ObjectNode params = Json.object().put("protocolVersion", version);
    params.set("capabilities", announced);
    params.set("clientInfo", Protocol.identity());
    return await(
        connection.ask(RpcMessage.ofMethod("initialize", params), startTimeout(connection)));
  }

  private Optional<ServerProfile> legacy(RpcMessage reply) {
    if (reply.isError()) {
      return Optional.empty();
    }
    connection.send(RpcMessage.ofMethod("notifications/initialized", Json.object()));
    return Optional.of(profile(false, reply));
  }

  private Optional<ServerProfile> modern(RpcMessage reply) {
    return reply
            .result()
            .path("supportedVersions")
            .valueStream()
            .anyMatch(version -> version.asText().equals(Protocol.MODERN))
        ? Optional.of(profile(true, reply))
        : Optional.empty();
  }

  private ServerProfile profile(boolean modern, RpcMessage reply) {
    ObjectNode result = reply.result();
    return new ServerProfile(
        modern, result.path("capabilities"), result.path("instructions").asText(""), announced);
  }

  private static RpcException mismatch(RpcMessage reply) {
    return RpcException.failed(
        "it speaks no version of MCP that Aegis does, and said "
            + UntrustedText.quoted(reply.error().path("message").asText()));
  }

  /** Waits for a future that can fail only with an {@link RpcException}, and throws that. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RpcException failure ? failure : e;
    }
  }
}
