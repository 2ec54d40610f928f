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

/**
 * The resource URIs that one server has listed or linked to. They are used only for routing, inside
 * the gateway.
 */
public final class KnownResourceUris {
  private static final int MAX_LINKS = 4096;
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

  /** Forgets all URIs, and releases the memory of the links. */
  synchronized void clear() {
    linked.clear();
    listed = Set.of();
    templates = List.of();
    linkMemory.tryResize(0);
  }

  /** Clears the URIs, and stops recording links. */
  synchronized void close() {
    clear();
    linkMemory.close();
  }

  synchronized void listed(ListKind kind, List<ObjectNode> items) {
    List<String> keys = items.stream().map(item -> item.path(kind.key).asText()).toList();
    if (kind == ListKind.RESOURCES) {
      listed = Set.copyOf(keys);
    } else if (kind == ListKind.TEMPLATES) {
      templates = keys;
    }
  }

  /** Records the resource links in a result. They need not appear in any list. */
  void recordLinks(JsonNode result) {
    for (JsonNode block : result.path("content")) {
      String uri =
          block.has("uri")
              ? block.path("uri").asText()
              : block.path("resource").path("uri").asText();
      if (!uri.isEmpty() && uri.length() <= MAX_LINKS) {
        addLink(uri);
      }
    }
  }

  private synchronized void addLink(String uri) {
    if (!linked.contains(uri) && linkMemory.tryGrow(estimateMemory(uri), Duration.ZERO)) {
      linked.add(uri);
    }
    while (linked.size() > MAX_LINKS || linkMemory.bytes() > MAX_LINK_BYTES) {
      String oldest = linked.iterator().next();
      linked.remove(oldest);
      linkMemory.add(-estimateMemory(oldest));
    }
  }

  private static long estimateMemory(String uri) {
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

  /**
   * Tells whether a URI matches a template, in which an expression matches any text. It never
   * backtracks, because the template is untrusted.
   */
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
