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

  private final ListKind listing;
  private final boolean isDeclared;
  private final ServerLog log;
  private final LongConsumer reserve;
  private final Map<String, ObjectNode> items = new LinkedHashMap<>();
  private boolean hasMalformedItems;

  /**
   * Starts an empty list.
   *
   * @param isDeclared whether the server declared the capability, so that an error is its failure
   * @param reserve is given the bytes of memory for each item, and throws if there is no room
   */
  PagedListing(ListKind listing, boolean isDeclared, ServerLog log, LongConsumer reserve) {
    this.listing = listing;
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
   * Fetches the pages. Any cursor is one, the empty string too. The list ends where there is none,
   * or where a page brings no new item and a cursor that came before.
   *
   * @param ask takes a request's params, and returns the server's response
   * @return the limit that cut the list short, if one did
   * @throws RpcException with words for the operator
   */
  Optional<String> fetch(Function<ObjectNode, RpcMessage> ask, Duration allowed) {
    long start = System.nanoTime();
    long bytes = 0;
    Set<String> cursors = new HashSet<>();
    String cursor = null;
    for (int count = 0; count < MAX_PAGES; count++) {
      RpcMessage reply =
          ask.apply(cursor == null ? Json.object() : Json.object().put("cursor", cursor));
      JsonNode page = reply.result().path(listing.field);
      if (!page.isArray()) {
        if (meansNoMore(reply, cursor)) {
          return Optional.empty();
        }
        throw RpcException.failed(
            "it answered "
                + listing.method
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
      if (Duration.ofNanos(System.nanoTime() - start).compareTo(allowed) > 0) {
        return Optional.of(Limits.unset().withTime(allowed).describe(Limit.TIME));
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
    if (!(item instanceof ObjectNode object) || !listing.isSound(tidied(object))) {
      hasMalformedItems = true;
      log.note(
          "aegis: left out a malformed item of %s: %s"
              .formatted(listing.method, UntrustedText.quoted(Json.excerpt(item))));
    } else if (!items.containsKey(object.path(listing.key).asText())) {
      reserve.accept(Json.weight(object));
      items.put(object.path(listing.key).asText(), object);
    }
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
