package aegis.mcp.session;

import aegis.host.config.Tool;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes the gateway to a client. It declares every capability, since a config reload may add a
 * server that has it.
 */
final class GatewayInfo {
  private static final Duration MAX_WAIT_FOR_FIRST_PINS = Duration.ofSeconds(3);

  private final SessionServices services;
  private final Upstreams upstreams;

  GatewayInfo(SessionServices services, Upstreams upstreams) {
    this.services = services;
    this.upstreams = upstreams;
  }

  /** Answers {@code initialize} or {@code server/discover}. It may block for a moment. */
  void answerHandshake(ClientRequest clientRequest) {
    ObjectNode result = Json.object();
    if (clientRequest.isModern()) {
      result.set("supportedVersions", Protocol.versions());
    } else {
      result.put("protocolVersion", clientRequest.version()).set("serverInfo", Protocol.identity());
    }
    ObjectNode capabilities = result.putObject("capabilities");
    ListKind.ANNOUNCED.forEach(
        kind -> capabilities.putObject(kind.capability).put("listChanged", true));
    Json.child(capabilities, "resources").put("subscribe", true);
    capabilities.putObject("completions");
    capabilities.putObject("logging");
    String instructions = instructions(clientRequest);
    if (!instructions.isEmpty()) {
      result.put("instructions", instructions);
    }
    clientRequest.answer(result);
    if (!clientRequest.isModern()) {
      services.client().subscribers().add(services.client().legacy());
    }
  }

  /** Instructions come from the pins, so only a server with no pins has to start for this. */
  private String instructions(ClientRequest clientRequest) {
    GatewayThreads.awaitBriefly(
        CompletableFuture.allOf(
            upstreams.all().stream()
                .filter(upstream -> upstream.entry().pins().isEmpty())
                .map(upstream -> upstream.prepare(clientRequest, false))
                .toArray(CompletableFuture<?>[]::new)),
        MAX_WAIT_FOR_FIRST_PINS);
    List<String> parts = new ArrayList<>();
    for (CatalogEntry server : services.servers()) {
      Tool tool = server.tool();
      String text =
          Stream.concat(
                  Stream.of(tool.description()),
                  server.pins().stream().flatMap(pins -> pins.instructions().stream().limit(1)))
              .filter(part -> !part.isEmpty())
              .collect(Collectors.joining("\n"));
      if (!text.isEmpty()) {
        parts.add(
            tool.prefix().isEmpty()
                ? text
                : "About the tools whose names start with " + tool.prefix() + ":\n" + text);
      }
    }
    return String.join("\n\n", parts);
  }
}
