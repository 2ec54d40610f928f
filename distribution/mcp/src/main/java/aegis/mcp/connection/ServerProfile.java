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
  /** Returns a request of the gateway's own, in this dialect. */
  public RpcMessage request(String method, ObjectNode params) {
    RpcMessage request = RpcMessage.calling(method, params);
    if (modern) {
      describe(request, announced);
    }
    return request;
  }

  /** Adds what every modern request must say of its sender. */
  public static void describe(RpcMessage request, ObjectNode capabilities) {
    Json.child(request.params(), "_meta")
        .put(Protocol.VERSION, Protocol.MODERN)
        .<ObjectNode>set(Protocol.CAPABILITIES, capabilities)
        .set(Protocol.CLIENT, Protocol.identity());
  }

  /**
   * Fetches a list, and leaves out what no client could take.
   *
   * @param allowed the time for all of its pages
   * @param reserve is given the bytes of memory for what is kept, and throws if there is no room
   * @throws RpcException with words for the operator
   */
  public List<ObjectNode> list(
      ServerConnection link,
      ListKind listing,
      Duration allowed,
      ServerLog log,
      LongConsumer reserve) {
    boolean isDeclared = offered.has(listing.capability);
    // A server that forgot to declare its tools has them all the same.
    if (!isDeclared && listing != ListKind.TOOLS) {
      return List.of();
    }
    PagedListing pages = new PagedListing(listing, isDeclared, log, reserve);
    pages
        .fetch(
            params -> Handshake.await(link.ask(request(listing.method, params), allowed)), allowed)
        .ifPresent(
            limit ->
                link.context()
                    .notices()
                    .report(
                        "the answer of %s to %s was cut short at the limit of %s"
                            .formatted(link, listing.method, limit)));
    if (pages.hasMalformedItems()) {
      link.context()
          .notices()
          .report(
              "left out malformed items that %s gave for %s. Its log, %s, names them"
                  .formatted(link, listing.method, log));
    }
    return pages.items();
  }
}
