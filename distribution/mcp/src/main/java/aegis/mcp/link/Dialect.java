package aegis.mcp.link;

import aegis.mcp.files.ServerLog;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.Text;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a handshake found out about a server.
 *
 * @param offered the server's capabilities
 * @param announced the client's capabilities, as the server is told them
 */
public record Dialect(boolean modern, JsonNode offered, String instructions, ObjectNode announced) {
  private static final int MOST_PAGES = 1000;
  private static final long MOST_LIST_BYTES = 32L << 20;

  /** Returns a request of the gateway's own, in this dialect. */
  public Message request(String method, ObjectNode params) {
    Message request = Message.calling(method, params);
    if (modern) {
      describe(request, announced);
    }
    return request;
  }

  /** Adds what every modern request must say of its sender. */
  public static void describe(Message request, ObjectNode capabilities) {
    Json.child(request.params(), "_meta")
        .put(Protocol.VERSION, Protocol.MODERN)
        .<ObjectNode>set(Protocol.CAPABILITIES, capabilities)
        .set(Protocol.CLIENT, Protocol.identity());
  }

  /**
   * Fetches all pages of a list, and leaves out what no client could take.
   *
   * @throws RpcException with words for the operator
   */
  public List<ObjectNode> list(Link link, Listing listing, Duration allowed, ServerLog log) {
    List<ObjectNode> items = new ArrayList<>();
    Set<String> cursors = new HashSet<>();
    long bytes = 0;
    // A server that forgot to declare its tools has them all the same.
    ObjectNode params =
        listing == Listing.TOOLS || offered.has(listing.capability) ? Json.object() : null;
    while (params != null) {
      Message reply = Handshake.await(link.ask(request(listing.method, params), allowed));
      if (reply.error().path("code").asInt() == RpcException.METHOD_NOT_FOUND
          || (reply.isError() && !offered.has(listing.capability))) {
        break;
      }
      JsonNode page = reply.result().path(listing.field);
      if (!page.isArray()) {
        throw RpcException.failed(
            "it answered " + listing.method + " with " + Text.quoted(reply.tree().toString()));
      }
      for (JsonNode item : page) {
        if (item instanceof ObjectNode object && listing.isSound(tidied(object))) {
          items.add(object);
        } else {
          log.note(
              "aegis: left out a malformed item of "
                  + listing.method
                  + ": "
                  + Text.quoted(item.toString()));
        }
      }
      String cursor = reply.result().path("nextCursor").asText("");
      bytes += Json.bytes(reply.result()).length;
      if (bytes > MOST_LIST_BYTES || cursors.size() == MOST_PAGES || !cursors.add(cursor)) {
        throw RpcException.failed("its answer to " + listing.method + " has no end");
      }
      params = cursor.isEmpty() ? null : Json.object().put("cursor", cursor);
    }
    return items;
  }

  /** Mends two common slips that strict clients would not forgive. */
  private static ObjectNode tidied(ObjectNode item) {
    Stream.of(
            "title",
            "description",
            "mimeType",
            "annotations",
            "outputSchema",
            "execution",
            "_meta",
            "arguments",
            "icons")
        .filter(field -> item.path(field).isNull())
        .forEach(item::remove);
    if (item.get("inputSchema") instanceof ObjectNode schema && !schema.has("type")) {
      schema.put("type", "object");
    }
    return item;
  }
}
