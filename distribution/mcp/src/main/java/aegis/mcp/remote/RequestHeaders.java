package aegis.mcp.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The headers that Streamable HTTP asks of a client, from what the server has said so far. */
final class RequestHeaders {
  private static final String MIRRORED = "x-mcp-header";
  private static final int MAX_SCHEMAS = 1024;

  /** The input schemas that have an argument repeated in a header, by tool. */
  private final Map<String, JsonNode> schemas = new ConcurrentHashMap<>();

  private volatile String session = "";
  private volatile String version = "";

  boolean hasSession() {
    return !session.isEmpty();
  }

  /** Takes note of the answer to a request. */
  void observe(RpcMessage request, HttpHeaders headers, RpcMessage response) {
    if (request.method().equals("initialize") && !response.isError()) {
      session = headers.firstValue("Mcp-Session-Id").filter(id -> id.matches("[!-~]+")).orElse("");
      version =
          Optional.of(response.result().path("protocolVersion").asText())
              .filter(Protocol.LEGACY::contains)
              .orElse("");
    } else if (request.method().equals(ListKind.TOOLS.method)) {
      for (JsonNode tool : response.result().path(ListKind.TOOLS.field)) {
        schemas.remove(tool.path("name").asText());
        if (tool.path("inputSchema").findValue(MIRRORED) != null && schemas.size() < MAX_SCHEMAS) {
          schemas.put(tool.path("name").asText(), tool.path("inputSchema"));
        }
      }
    }
  }

  /** Returns a request with the headers of the session. */
  HttpRequest.Builder request() {
    HttpRequest.Builder request =
        HttpRequest.newBuilder().header("Accept", "application/json, text/event-stream");
    if (!version.isEmpty()) {
      request.header("MCP-Protocol-Version", version);
    }
    return hasSession() ? request.header("Mcp-Session-Id", session) : request;
  }

  HttpRequest.Builder post(RpcMessage message, byte[] body) {
    HttpRequest.Builder request =
        request()
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(body));
    if (message.isRequest() && Protocol.isModern(message)) {
      JsonNode params = message.params();
      request
          .setHeader("MCP-Protocol-Version", Protocol.MODERN)
          .header("Mcp-Method", message.method());
      switch (message.method()) {
        case Protocol.READ_RESOURCE -> mirror(request, "Mcp-Name", params.path("uri"));
        case Protocol.GET_PROMPT -> mirror(request, "Mcp-Name", params.path("name"));
        case Protocol.CALL_TOOL -> {
          mirror(request, "Mcp-Name", params.path("name"));
          mirrorArguments(
              request,
              schemas.getOrDefault(params.path("name").asText(), Json.object()),
              params.path("arguments"));
        }
        default -> {}
      }
    }
    return request;
  }

  private static void mirrorArguments(
      HttpRequest.Builder request, JsonNode schema, JsonNode value) {
    if (schema.path(MIRRORED).asText().matches("[\\w!#$%&'*+.^`|~-]+")) {
      mirror(request, "Mcp-Param-" + schema.path(MIRRORED).asText(), value);
    }
    schema
        .path("properties")
        .forEachEntry((name, inner) -> mirrorArguments(request, inner, value.path(name)));
  }

  private static void mirror(HttpRequest.Builder request, String name, JsonNode value) {
    if (value.isValueNode() && !value.isNull()) {
      String text = value.asText();
      boolean isPlain =
          text.matches("[ -~]*") && text.equals(text.strip()) && !text.startsWith("=?base64?");
      request.setHeader(
          name,
          isPlain
              ? text
              : "=?base64?" + Base64.getEncoder().encodeToString(text.getBytes(UTF_8)) + "?=");
    }
  }
}
