package aegis.mcp.wire;

import aegis.host.Aegis;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * Names from the MCP specification. As there, "legacy" is the era of {@code initialize}, and
 * "modern" the era in which each request describes itself.
 */
public final class Protocol {
  public static final String MODERN = "2026-07-28";
  public static final String LATEST_LEGACY = "2025-11-25";
  public static final String BATCHING_VERSION = "2025-03-26";
  public static final List<String> LEGACY =
      List.of(LATEST_LEGACY, "2025-06-18", BATCHING_VERSION, "2024-11-05");

  public static final String VERSION = "io.modelcontextprotocol/protocolVersion";
  public static final String CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
  public static final String CLIENT = "io.modelcontextprotocol/clientInfo";
  public static final String SERVER = "io.modelcontextprotocol/serverInfo";
  public static final String LOG_LEVEL = "io.modelcontextprotocol/logLevel";
  public static final String SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
  public static final String PROGRESS_TOKEN = "progressToken";

  public static final String CALL_TOOL = "tools/call";
  public static final String GET_PROMPT = "prompts/get";
  public static final String READ_RESOURCE = "resources/read";
  public static final String LISTEN = "subscriptions/listen";
  public static final String CANCELLED = "notifications/cancelled";
  public static final String ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
  public static final String RESOURCE_UPDATED = "notifications/resources/updated";

  /** The log levels, from the least severe to the most. */
  public static final List<String> LOG_LEVELS =
      List.of("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency");

  /** The largest message that a client may send. */
  public static final int MAX_BYTES = 16 << 20;

  /** The most JSON values that a client may send in one message. */
  public static final int MAX_VALUES = 1_000_000;

  private Protocol() {}

  /** Returns the name and version that the gateway gives to clients and to servers. */
  public static ObjectNode identity() {
    return Json.object().put("name", "aegis").put("version", Aegis.version());
  }

  /** Returns every version that the gateway speaks, the newest first. */
  public static ArrayNode versions() {
    ArrayNode versions = Json.array().add(MODERN);
    LEGACY.forEach(versions::add);
    return versions;
  }

  /** Tells whether a client's request is of the modern era. */
  public static boolean isModern(RpcMessage request) {
    JsonNode version = request.meta(VERSION);
    return request.method().equals("server/discover")
        || (!version.isMissingNode() && !LEGACY.contains(version.asText()));
  }

  /** Throws {@link RpcException} unless a modern request has the required metadata. */
  public static void checkModern(RpcMessage request) {
    JsonNode version = request.meta(VERSION);
    if (version.isTextual() && !version.asText().equals(MODERN)) {
      throw unsupported(version.asText());
    }
    if (!version.isTextual() || !request.meta(CAPABILITIES).isObject()) {
      throw RpcException.invalidParams(
          "The params' _meta needs " + VERSION + " and " + CAPABILITIES);
    }
    if (!request.meta(LOG_LEVEL).isMissingNode()) {
      logLevel(request.meta(LOG_LEVEL));
    }
  }

  public static RpcException unsupported(String version) {
    return new RpcException(RpcException.UNSUPPORTED_VERSION, "Unsupported protocol version")
        .with(
            Json.object()
                .put("requested", UntrustedText.shortened(version))
                .set("supported", versions()));
  }

  /** Returns the log level, or throws {@link RpcException} if it is not a valid one. */
  public static String logLevel(JsonNode level) {
    if (!LOG_LEVELS.contains(level.asText())) {
      throw RpcException.invalidParams(
          "The log level must be one of " + String.join(", ", LOG_LEVELS));
    }
    return level.asText();
  }

  /** Returns the notification that a request is no longer wanted. It carries no reason. */
  public static RpcMessage cancellation(JsonNode id) {
    return RpcMessage.ofMethod(CANCELLED, Json.object().set("requestId", id));
  }
}
