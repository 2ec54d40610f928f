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
 * Lists the servers' resources, and finds the server that owns a URI. URIs are not rewritten, since
 * results link to them. The exception is a URI that an earlier server also lists, which gets its
 * server's name as a prefix.
 */
final class ResourceHandler {
  private static final String QUALIFIED_SCHEME = "aegis://";

  /** A resource, with the URI that its server knows. */
  record Location(Upstream upstream, String uri) {}

  private final Upstreams upstreams;
  private volatile List<Upstream> lastListed = List.of();

  ResourceHandler(Upstreams upstreams) {
    this.upstreams = upstreams;
  }

  /**
   * Lists resources or templates, and blocks. Their names are data, so the conversation gets the
   * label of each server in the list.
   */
  void list(ClientRequest clientRequest, ListKind kind) {
    ObjectNode result = Json.object();
    ArrayNode all = result.putArray(kind.field);
    Map<String, Upstream> owners = new HashMap<>();
    for (Upstreams.Part part : upstreams.list(clientRequest, kind)) {
      for (ObjectNode item : part.items()) {
        String uri = item.path(kind.key).asText();
        if (uri.startsWith(QUALIFIED_SCHEME)
            || !owners.computeIfAbsent(uri, any -> part.upstream()).equals(part.upstream())) {
          item.put(kind.key, qualifier(part.upstream()) + uri);
        }
        all.add(item);
      }
      if (!part.items().isEmpty()) {
        part.server().disclose();
      }
    }
    clientRequest.answer(result);
  }

  private static String qualifier(Upstream upstream) {
    return QUALIFIED_SCHEME + URLEncoder.encode(upstream.entry().name(), UTF_8) + "/";
  }

  /**
   * Relays a request that names a resource or a template. It blocks.
   *
   * @param request a copy of the client's
   * @param holder the object in that copy with the {@code uri}
   */
  void relay(ClientRequest clientRequest, RpcMessage request, ObjectNode holder) {
    Location location = locate(clientRequest, holder.path("uri").asText());
    holder.put("uri", location.uri());
    location
        .upstream()
        .whenReady(
            clientRequest,
            server -> RelayedRequest.start(server, clientRequest, request, request.method()),
            clientRequest::fail);
  }

  /**
   * Finds the server that owns a URI, and blocks. It never tries the URI on each server in turn,
   * because the URI itself may be a secret.
   */
  Location locate(ClientRequest clientRequest, String uri) {
    List<Upstream> all = upstreams.all();
    for (Upstream upstream : all) {
      if (uri.startsWith(qualifier(upstream))) {
        return new Location(upstream, uri.substring(qualifier(upstream).length()));
      }
    }
    return (all.equals(lastListed) ? knownOwner(all, uri) : Optional.<Upstream>empty())
        .or(() -> relistAndFindOwner(clientRequest, all, uri))
        .map(upstream -> new Location(upstream, uri))
        .orElseThrow(
            () ->
                new RpcException(RpcException.RESOURCE_NOT_FOUND, "Resource not found")
                    .with(Json.object().put("uri", uri)));
  }

  private Optional<Upstream> relistAndFindOwner(
      ClientRequest clientRequest, List<Upstream> all, String uri) {
    upstreams.list(clientRequest, ListKind.TEMPLATES);
    List<Upstream> providers =
        upstreams.list(clientRequest, ListKind.RESOURCES).stream()
            .filter(part -> part.server().profile().offered().has("resources"))
            .map(Upstreams.Part::upstream)
            .toList();
    lastListed = all;
    return knownOwner(all, uri)
        .or(
            () ->
                only(
                    providers.stream().filter(one -> one.resourceUris().hasSchemeOf(uri)).toList()))
        .or(() -> only(providers));
  }

  private static Optional<Upstream> knownOwner(List<Upstream> all, String uri) {
    return Stream.<BiPredicate<KnownResourceUris, String>>of(
            KnownResourceUris::lists,
            KnownResourceUris::hasTemplateFor,
            KnownResourceUris::hasLinked)
        .flatMap(
            claim -> all.stream().filter(one -> claim.test(one.resourceUris(), uri) && serves(one)))
        .findFirst();
  }

  /** A server may link to resources, such as files, that it cannot read for the client. */
  private static boolean serves(Upstream upstream) {
    ConnectedServer server = upstream.connected();
    return server == null || server.profile().offered().has("resources");
  }

  private static Optional<Upstream> only(List<Upstream> some) {
    return some.size() == 1 ? Optional.of(some.get(0)) : Optional.empty();
  }
}
