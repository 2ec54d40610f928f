package aegis.mcp.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.client.ClientRequest;
import aegis.mcp.relay.ConnectedServer;
import aegis.mcp.relay.KnownResourceUris;
import aegis.mcp.relay.RelayedRequest;
import aegis.mcp.relay.Upstream;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Lists the servers' resources, and finds the one server of a URI. URIs stay as they are, since
 * results link to them; only one that an earlier server lists too gets its server's name in front.
 */
final class ResourceHandler {
  private static final String QUALIFIED = "aegis://";

  /** A resource, with the URI that its server knows. */
  record Place(Upstream upstream, String uri) {}

  private final Upstreams upstreams;
  private volatile List<Upstream> surveyed = List.of();

  ResourceHandler(Upstreams upstreams) {
    this.upstreams = upstreams;
  }

  /** It blocks. Names are data, so the list carries the label of each server in it. */
  void list(ClientRequest inquiry, ListKind listing) {
    ObjectNode result = Json.object();
    ArrayNode all = result.putArray(listing.field);
    Map<String, Upstream> owners = new HashMap<>();
    for (Upstreams.Part part : upstreams.list(inquiry, listing)) {
      for (ObjectNode item : part.items()) {
        String uri = item.path(listing.key).asText();
        if (uri.startsWith(QUALIFIED)
            || !owners.computeIfAbsent(uri, any -> part.upstream()).equals(part.upstream())) {
          item.put(listing.key, qualifier(part.upstream()) + uri);
        }
        all.add(item);
      }
      if (!part.items().isEmpty()) {
        part.server().disclose();
      }
    }
    inquiry.answer(result);
  }

  private static String qualifier(Upstream upstream) {
    return QUALIFIED + URLEncoder.encode(upstream.offering().name(), UTF_8) + "/";
  }

  /**
   * Relays a request that names a resource or a template. It blocks.
   *
   * @param request a copy of the client's
   * @param holder the object in that copy with the {@code uri}
   */
  void relay(ClientRequest inquiry, RpcMessage request, ObjectNode holder) {
    Place place = locate(inquiry, holder.path("uri").asText());
    holder.put("uri", place.uri());
    place
        .upstream()
        .whenReady(
            inquiry,
            server -> RelayedRequest.start(server, inquiry, request, request.method()),
            inquiry::fail);
  }

  /** It blocks. Servers are never tried in turn: the URI itself may be a secret. */
  Place locate(ClientRequest inquiry, String uri) {
    List<Upstream> all = upstreams.all();
    for (Upstream upstream : all) {
      if (uri.startsWith(qualifier(upstream))) {
        return new Place(upstream, uri.substring(qualifier(upstream).length()));
      }
    }
    return (all.equals(surveyed) ? claimant(all, uri) : Optional.<Upstream>empty())
        .or(() -> survey(inquiry, all, uri))
        .map(upstream -> new Place(upstream, uri))
        .orElseThrow(
            () ->
                new RpcException(RpcException.RESOURCE_NOT_FOUND, "Resource not found")
                    .with(Json.object().put("uri", uri)));
  }

  private Optional<Upstream> survey(ClientRequest inquiry, List<Upstream> all, String uri) {
    upstreams.list(inquiry, ListKind.TEMPLATES);
    List<Upstream> offering =
        upstreams.list(inquiry, ListKind.RESOURCES).stream()
            .filter(part -> part.server().dialect().offered().has("resources"))
            .map(Upstreams.Part::upstream)
            .toList();
    surveyed = all;
    return claimant(all, uri)
        .or(() -> only(offering.stream().filter(one -> one.addresses().hasSchemeOf(uri)).toList()))
        .or(() -> only(offering));
  }

  private static Optional<Upstream> claimant(List<Upstream> all, String uri) {
    return Stream.<BiPredicate<KnownResourceUris, String>>of(
            KnownResourceUris::lists,
            KnownResourceUris::hasTemplateFor,
            KnownResourceUris::hasLinked)
        .flatMap(
            claim -> all.stream().filter(one -> claim.test(one.addresses(), uri) && serves(one)))
        .findFirst();
  }

  /** A server that links to files, say, need not be one that reads them out. */
  private static boolean serves(Upstream upstream) {
    ConnectedServer server = upstream.connected();
    return server == null || server.dialect().offered().has("resources");
  }

  private static Optional<Upstream> only(List<Upstream> some) {
    return some.size() == 1 ? Optional.of(some.get(0)) : Optional.empty();
  }
}
