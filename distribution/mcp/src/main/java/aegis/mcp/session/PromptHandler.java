package aegis.mcp.session;

import aegis.mcp.catalog.ToolNames;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.relay.RelayedRequest;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** Lists the servers' prompts under names like those of tools, and finds the server of each. */
final class PromptHandler {
  private final SessionServices services;
  private final Upstreams upstreams;
  private volatile ToolNames names = new ToolNames(List.of());

  PromptHandler(SessionServices services, Upstreams upstreams) {
    this.services = services;
    this.upstreams = upstreams;
  }

  /**
   * Lists the prompts, and blocks. Prompts are not pinned, so the conversation gets the label of
   * each server in the list.
   */
  void list(ClientRequest clientRequest) {
    ObjectNode result = Json.object();
    ArrayNode prompts = result.putArray("prompts");
    for (Upstreams.Part part : fetchPrompts(clientRequest)) {
      part.server().disclose();
      prompts.addAll(part.items());
    }
    clientRequest.answer(result);
  }

  private List<Upstreams.Part> fetchPrompts(ClientRequest clientRequest) {
    ToolNames next = new ToolNames(services.catalog().servers());
    List<Upstreams.Part> parts = upstreams.list(clientRequest, ListKind.PROMPTS);
    for (Upstreams.Part part : parts) {
      part.items()
          .forEach(
              prompt ->
                  prompt.put(
                      "name", next.add(part.upstream().entry(), prompt.path("name").asText())));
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
  void relay(ClientRequest clientRequest, RpcMessage request, ObjectNode holder) {
    String name = holder.path("name").asText();
    ToolNames.Target known = names.target(name);
    if (known == null || !services.servers().contains(known.entry())) {
      fetchPrompts(clientRequest);
      known = names.target(name);
    }
    if (known == null) {
      throw RpcException.invalidParams("Unknown prompt: " + UntrustedText.quoted(name));
    }
    holder.put("name", known.item());
    upstreams
        .of(known.entry())
        .whenReady(
            clientRequest,
            server -> RelayedRequest.start(server, clientRequest, request, request.method()),
            clientRequest::fail);
  }
}
