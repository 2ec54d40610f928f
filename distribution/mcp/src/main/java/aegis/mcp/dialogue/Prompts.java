package aegis.mcp.dialogue;

import aegis.mcp.catalog.Names;
import aegis.mcp.client.Inquiry;
import aegis.mcp.relay.Relay;
import aegis.mcp.relay.Services;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.Text;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** Lists the servers' prompts under names like those of tools, and finds the server of each. */
final class Prompts {
  private final Services services;
  private final Upstreams upstreams;
  private volatile Names names = new Names(List.of());

  Prompts(Services services, Upstreams upstreams) {
    this.services = services;
    this.upstreams = upstreams;
  }

  /** It blocks. Prompts are not pinned, so the list carries the label of each server in it. */
  void list(Inquiry inquiry) {
    ObjectNode result = Json.object();
    ArrayNode prompts = result.putArray("prompts");
    for (Upstreams.Part part : survey(inquiry)) {
      part.server().disclose();
      prompts.addAll(part.items());
    }
    inquiry.answer(result);
  }

  private List<Upstreams.Part> survey(Inquiry inquiry) {
    Names next = new Names(services.catalog().servers());
    List<Upstreams.Part> parts = upstreams.list(inquiry, Listing.PROMPTS);
    for (Upstreams.Part part : parts) {
      part.items()
          .forEach(
              prompt ->
                  prompt.put(
                      "name", next.add(part.upstream().offering(), prompt.path("name").asText())));
    }
    names = next;
    return parts.stream().filter(part -> !part.items().isEmpty()).toList();
  }

  /**
   * Relays a request that names a prompt. It blocks.
   *
   * @param request a copy of the client's
   * @param holder the object in that copy whose {@code name} is the prompt's
   */
  void relay(Inquiry inquiry, Message request, ObjectNode holder) {
    String name = holder.path("name").asText();
    Names.Target known = names.target(name);
    if (known == null || !services.catalog().offers(known.offering())) {
      survey(inquiry);
      known = names.target(name);
    }
    if (known == null) {
      throw RpcException.invalidParams("Unknown prompt: " + Text.quoted(name));
    }
    holder.put("name", known.item());
    upstreams
        .of(known.offering())
        .whenReady(
            inquiry,
            server -> Relay.start(server, inquiry, request, request.method()),
            inquiry::fail);
  }
}
