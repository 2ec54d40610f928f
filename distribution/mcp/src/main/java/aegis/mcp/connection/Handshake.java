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
 * Finds out which era a server speaks. The client's era is tried first, so that a server of both
 * needs no translation.
 */
public final class Handshake {
  /** A short limit for each call does not mean that the server can start in that time. */
  private static final Duration LEAST_TO_START = Duration.ofMinutes(2);

  private static final Duration FOR_THE_PROBE = Duration.ofSeconds(2);
  private static final Duration FOR_A_SIGN_OF_LIFE = Duration.ofSeconds(30);

  private final ServerConnection link;
  private final ObjectNode announced;

  private Handshake(ServerConnection link, ObjectNode announced) {
    this.link = link;
    this.announced = announced;
  }

  /** Returns the time that a server has to start and to list its tools. */
  public static Duration timeToStart(ServerConnection link) {
    return Collections.max(List.of(link.timeLimit(), LEAST_TO_START));
  }

  /**
   * Shakes hands.
   *
   * @param version the client's
   * @throws RpcException with words for the operator
   */
  public static ServerProfile with(ServerConnection link, String version, ObjectNode announced) {
    Handshake handshake = new Handshake(link, announced);
    return version.equals(Protocol.MODERN)
        ? handshake.modernFirst()
        : handshake.legacyFirst(version);
  }

  private ServerProfile legacyFirst(String version) {
    RpcMessage reply = initialize(version);
    return legacy(reply).or(() -> modern(await(discover()))).orElseThrow(() -> mismatch(reply));
  }

  /**
   * A legacy server may never answer the probe, and any server may just be slow to start. A ping
   * tells the two apart, where {@code initialize} would tie a server of both eras to the old one.
   */
  private ServerProfile modernFirst() {
    CompletableFuture<RpcMessage> probe = discover();
    boolean answered = comesWithin(probe, FOR_THE_PROBE);
    if (!answered) {
      answered =
          comesWithin(CompletableFuture.anyOf(probe, askModern("ping")), FOR_A_SIGN_OF_LIFE)
              && comesWithin(probe, FOR_THE_PROBE);
    }
    Optional<ServerProfile> found = answered ? modern(await(probe)) : Optional.empty();
    if (found.isPresent()) {
      return found.get();
    }
    RpcMessage reply = initialize(Protocol.LAST_LEGACY);
    return legacy(reply).or(() -> modern(await(probe))).orElseThrow(() -> mismatch(reply));
  }

  private static boolean comesWithin(CompletableFuture<?> reply, Duration most) {
    return await(
        reply
            .thenApply(any -> true)
            .completeOnTimeout(false, most.toMillis(), TimeUnit.MILLISECONDS));
  }

  private CompletableFuture<RpcMessage> discover() {
    return askModern("server/discover");
  }

  private CompletableFuture<RpcMessage> askModern(String method) {
    RpcMessage request = RpcMessage.calling(method, Json.object());
    ServerProfile.describe(request, announced);
    return link.ask(request, timeToStart(link));
  }

  private RpcMessage initialize(String version) {
    ObjectNode params = Json.object().put("protocolVersion", version);
    params.set("capabilities", announced);
    params.set("clientInfo", Protocol.identity());
    return await(link.ask(RpcMessage.calling("initialize", params), timeToStart(link)));
  }

  private Optional<ServerProfile> legacy(RpcMessage reply) {
    if (reply.isError()) {
      return Optional.empty();
    }
    link.send(RpcMessage.calling("notifications/initialized", Json.object()));
    return Optional.of(dialect(false, reply));
  }

  private Optional<ServerProfile> modern(RpcMessage reply) {
    return reply
            .result()
            .path("supportedVersions")
            .valueStream()
            .anyMatch(version -> version.asText().equals(Protocol.MODERN))
        ? Optional.of(dialect(true, reply))
        : Optional.empty();
  }

  private ServerProfile dialect(boolean modern, RpcMessage reply) {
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
