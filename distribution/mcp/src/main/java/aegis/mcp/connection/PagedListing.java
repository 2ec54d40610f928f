package aegis.mcp.connection;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.mcp.files.ServerLog;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the cursors of one list to its end, and keeps each item once. */
final class PagedListing {
  static final int MAX_PAGES = 1000;
  private static final long MAX_BYTES = 32L << 20;

  private final ListKind kind;
  private final boolean isDeclared;
  private final ServerLog log;
  private final LongConsumer reserve;
  private final Map<String, ObjectNode> items = new LinkedHashMap<>();
  private boolean hasMalformedItems;

  /**
   * Starts an empty list.
   *
   * @param isDeclared whether the server declared the capability; if not, an error means an empty
   *     list
   * @param reserve reserves the bytes of memory for each item, and throws if there is no room
   */
  PagedListing(ListKind kind, boolean isDeclared, ServerLog log, LongConsumer reserve) {
    this.kind = kind;
    this.isDeclared = isDeclared;
    this.log = log;
    this.reserve = reserve;
  }

  List<ObjectNode> items() {
    return List.copyOf(items.values());
  }

  boolean hasMalformedItems() {
    return hasMalformedItems;
  }

  /**
   * Fetches the pages. Any string counts as a cursor, even an empty one. The list ends at a page
   * with no cursor, or at one that repeats a cursor and has no new item.
   *
   * @param ask sends a request with these params, and returns the server's response
   * @return the limit that cut the list short, if one did
   * @throws RpcException with a message for the operator
   */
  Optional<String> fetch(Function<ObjectNode, RpcMessage> ask, Duration timeout) {
    long start = System.nanoTime();
    long bytes = 0;
    Set<String> cursors = new HashSet<>();
    String cursor = null;
    for (int count = 0; count < MAX_PAGES; count++) {
      RpcMessage reply =
          ask.apply(cursor == null ? Json.object() : Json.object().put("cursor", cursor));
      JsonNode page = reply.result().path(kind.field);
      if (!page.isArray()) {
        if (meansNoMore(reply, cursor)) {
          return Optional.empty();
        }
        throw RpcException.failed(
            "it answered "
                + kind.method
                + " with "
                + UntrustedText.quoted(Json.excerpt(reply.tree())));
      }
      int before = items.size();
      page.forEach(this::add);
      JsonNode next = reply.result().path("nextCursor");
      if (!next.isTextual() && !next.isNumber()) {
        return Optional.empty();
      }
      cursor = next.asText();
      if (!cursors.add(UntrustedText.digest(cursor)) && items.size() == before) {
        return Optional.empty();
      }
      bytes += Json.length(reply.result());
      if (bytes > MAX_BYTES) {
        return Optional.of((MAX_BYTES >> 20) + "MiB");
      }
      if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) > 0) {
        return Optional.of(Limits.unset().withTime(timeout).describe(Limit.TIME));
      }
    }
    return Optional.of(MAX_PAGES + " pages");
  }

  /** Some servers write an empty cursor for "no more", and reject it when it comes back. */
  private boolean meansNoMore(RpcMessage reply, @Nullable String cursor) {
    return "".equals(cursor)
        || reply.error().path("code").asInt() == RpcException.METHOD_NOT_FOUND
        || (reply.isError() && !isDeclared);
  }

  private void add(JsonNode item) {
    if (!(item instanceof ObjectNode object) || !kind.isWellFormed(repaired(object))) {
      hasMalformedItems = true;
      log.note(
          "aegis: left out a malformed item of %s: %s"
              .formatted(kind.method, UntrustedText.quoted(Json.excerpt(item))));
    } else if (!items.containsKey(object.path(kind.key).asText())) {
      reserve.accept(Json.estimateMemory(object));
      items.put(object.path(kind.key).asText(), object);
    }
  }

  /**
   * Repairs two common mistakes that strict clients reject: null fields, and an input schema with
   * no type.
   */
  private static ObjectNode repaired(ObjectNode item) {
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
