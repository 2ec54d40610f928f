package aegis.mcp.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Checks the headers in which a modern request repeats parts of its body. A proxy may act on the
 * headers, so they must match the body.
 */
final class MirroredHeaders {
  static final String VERSION = "MCP-Protocol-Version";

  private static final String BASE64_PREFIX = "=?base64?";
  private static final String BASE64_SUFFIX = "?=";
  private static final Map<String, String> NAMED_BY =
      Map.of(
          Protocol.CALL_TOOL, "name", Protocol.GET_PROMPT, "name", Protocol.READ_RESOURCE, "uri");

  private MirroredHeaders() {}

  /** Throws {@link RpcException} unless the headers match the request. */
  static void check(Headers headers, RpcMessage request, Function<String, JsonNode> inputSchemas) {
    JsonNode version = request.meta(Protocol.VERSION);
    if (version.isTextual()) {
      require(headers, VERSION, version, false);
    }
    Protocol.checkModern(request);
    require(headers, "Mcp-Method", request.tree().path("method"), false);
    String param = NAMED_BY.get(request.method());
    if (param != null) {
      require(headers, "Mcp-Name", request.params().path(param), true);
    }
    if (request.method().equals(Protocol.CALL_TOOL)) {
      checkArguments(
          headers, inputSchemas.apply(request.text("name")), request.params().path("arguments"));
    }
  }

  private static void checkArguments(Headers headers, JsonNode schema, JsonNode value) {
    if (schema.path("x-mcp-header").isTextual()) {
      require(headers, "Mcp-Param-" + schema.path("x-mcp-header").asText(), value, true);
    }
    schema
        .path("properties")
        .forEachEntry((name, inner) -> checkArguments(headers, inner, value.path(name)));
  }

  private static void require(Headers headers, String name, JsonNode value, boolean mayBeEncoded) {
    List<String> given = name.matches("[!-~]+") ? headers.getOrDefault(name, List.of()) : List.of();
    Optional<String> headerValue =
        given.size() == 1 ? Optional.of(given.get(0).strip()) : Optional.empty();
    if (mayBeEncoded) {
      headerValue = headerValue.flatMap(MirroredHeaders::decoded);
    }
    boolean absent = value.isMissingNode() || value.isNull();
    boolean agrees =
        absent
            ? given.isEmpty()
            : headerValue.filter(text -> matchesValue(text, value)).isPresent();
    if (!agrees) {
      throw new RpcException(
          RpcException.HEADER_MISMATCH,
          "The header "
              + UntrustedText.quoted(name)
              + (given.isEmpty() ? " is missing" : " does not match the body"));
    }
  }

  private static boolean matchesValue(String text, JsonNode value) {
    return value.isNumber()
        ? text.matches("-?\\d{1,30}(\\.\\d{1,30})?")
            && new BigDecimal(text).compareTo(value.decimalValue()) == 0
        : value.isValueNode() && text.equals(value.asText());
  }

  /** Returns the text that a header's value stands for, unless it is malformed. */
  static Optional<String> decoded(String value) {
    if (!value.startsWith(BASE64_PREFIX)
        || !value.substring(BASE64_PREFIX.length()).endsWith(BASE64_SUFFIX)) {
      return Optional.of(value).filter(plain -> plain.matches("[\\t -~]*"));
    }
    String encoded =
        value.substring(BASE64_PREFIX.length(), value.length() - BASE64_SUFFIX.length());
    try {
      return Optional.of(new String(Base64.getDecoder().decode(encoded), UTF_8))
          .filter(any -> encoded.length() % 4 == 0);
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }
}
