package aegis.mcp.relay;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.wire.ListKind;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The resource URIs that one server has been seen to have. It never leaves the gateway. */
public final class KnownResourceUris {
  private static final int MOST_LINKS = 4096;
  private static final int LINK_OVERHEAD = 128;
  private static final long MAX_LINK_BYTES = 1 << 20;
  private static final Pattern EXPRESSION = Pattern.compile("\\{[^}]*}");

  private final Set<String> linked = new LinkedHashSet<>();
  private Set<String> listed = Set.of();
  private List<String> templates = List.of();

  private final Reservation linkMemory;

  KnownResourceUris(MemoryBudget budget) {
    linkMemory = budget.open();
  }

  /** Forgets all, and gives back the memory of the links. */
  synchronized void clear() {
    linked.clear();
    listed = Set.of();
    templates = List.of();
    linkMemory.tryResize(0);
  }

  /** Notes no more links. */
  synchronized void close() {
    clear();
    linkMemory.close();
  }

  synchronized void listed(ListKind listing, List<ObjectNode> items) {
    List<String> keys = items.stream().map(item -> item.path(listing.key).asText()).toList();
    if (listing == ListKind.RESOURCES) {
      listed = Set.copyOf(keys);
    } else if (listing == ListKind.TEMPLATES) {
      templates = keys;
    }
  }

  /** Notes the links in a result, which need not be in any list. */
  void noteLinks(JsonNode result) {
    for (JsonNode block : result.path("content")) {
      String uri =
          block.has("uri")
              ? block.path("uri").asText()
              : block.path("resource").path("uri").asText();
      if (!uri.isEmpty() && uri.length() <= MOST_LINKS) {
        link(uri);
      }
    }
  }

  private synchronized void link(String uri) {
    if (!linked.contains(uri) && linkMemory.tryGrow(weight(uri), Duration.ZERO)) {
      linked.add(uri);
    }
    while (linked.size() > MOST_LINKS || linkMemory.bytes() > MAX_LINK_BYTES) {
      String oldest = linked.iterator().next();
      linked.remove(oldest);
      linkMemory.add(-weight(oldest));
    }
  }

  private static long weight(String uri) {
    return LINK_OVERHEAD + 2L * uri.length();
  }

  /** Tells whether the server lists exactly this URI or template. */
  public synchronized boolean lists(String uri) {
    return listed.contains(uri) || templates.contains(uri);
  }

  public synchronized boolean hasLinked(String uri) {
    return linked.contains(uri);
  }

  public synchronized boolean hasTemplateFor(String uri) {
    return templates.stream().anyMatch(template -> fits(template, uri));
  }

  public synchronized boolean hasSchemeOf(String uri) {
    String scheme = uri.substring(0, uri.indexOf(':') + 1);
    return !scheme.isEmpty()
        && Stream.of(listed, templates, linked)
            .flatMap(Collection::stream)
            .anyMatch(known -> known.startsWith(scheme));
  }

  /** Lets an expression stand for any text, and never backtracks: the server wrote the template. */
  static boolean fits(String template, String uri) {
    String[] literals = EXPRESSION.split(template, -1);
    if (literals.length == 1 || !uri.startsWith(literals[0])) {
      return template.equals(uri);
    }
    int at = literals[0].length();
    for (int i = 1; i < literals.length - 1; i++) {
      at = uri.indexOf(literals[i], at);
      if (at < 0) {
        return false;
      }
      at += literals[i].length();
    }
    return uri.substring(at).endsWith(literals[literals.length - 1]);
  }
}
