package aegis.mcp.connection;

import aegis.mcp.files.ServerLog;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * What a handshake found out about a server.
 *
 * @param offered the server's capabilities
 * @param announced the client's capabilities, as the server is told them
 */
public record ServerProfile(
    boolean modern, JsonNode offered, String instructions, ObjectNode announced) {
  /** Returns a request from the gateway itself, in this server's era. */
  public RpcMessage request(String method, ObjectNode params) {
    RpcMessage request = RpcMessage.ofMethod(method, params);
    if (modern) {
      describe(request, announced);
    }
    return request;
  }

  /** Adds the metadata about the sender that every modern request must have. */
  public static void describe(RpcMessage request, ObjectNode capabilities) {
    Json.child(request.params(), "_meta")
        .put(Protocol.VERSION, Protocol.MODERN)
        .<ObjectNode>set(Protocol.CAPABILITIES, capabilities)
        .set(Protocol.CLIENT, Protocol.identity());
  }

  /**
   * Fetches a list, and leaves out malformed items.
   *
   * @param timeout the time for all of its pages
   * @param reserve reserves the bytes of memory for the items, and throws if there is no room
   * @throws RpcException with a message for the operator
   */
  public List<ObjectNode> list(
      ServerConnection connection,
      ListKind kind,
      Duration timeout,
      ServerLog log,
      LongConsumer reserve) {
    boolean isDeclared = offered.has(kind.capability);
    // Tools are requested in any case, since some servers forget to declare them.
    if (!isDeclared && kind != ListKind.TOOLS) {
      return List.of();
    }
    PagedListing pages = new PagedListing(kind, isDeclared, log, reserve);
    pages
        .fetch(
            params -> Handshake.await(connection.ask(request(kind.method, params), timeout)),
            timeout)
        .ifPresent(
            limit ->
                connection
                    .context()
                    .notices()
                    .report(
                        "the answer of %s to %s was cut short at the limit of %s"
                            .formatted(connection, kind.method, limit)));
    if (pages.hasMalformedItems()) {
      connection
          .context()
          .notices()
          .report(
              "left out malformed items that %s gave for %s. Its log, %s, names them"
                  .formatted(connection, kind.method, log));
    }
    return pages.items();
  }
}
