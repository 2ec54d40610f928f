package aegis.mcp.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** One JSON-RPC message. It wraps the whole tree, so fields unknown to Aegis are preserved. */
public final class RpcMessage {
  private static final int MAX_ID_LENGTH = 1024;

  private final ObjectNode tree;

  private RpcMessage(ObjectNode tree) {
    this.tree = tree;
  }

  /** Checks a value's shape, and throws {@link RpcException} if it is not a valid message. */
  public static RpcMessage of(JsonNode value) {
    if (!(value instanceof ObjectNode tree)) {
      throw invalid("A message must be a JSON object");
    }
    if (!"2.0".equals(tree.path("jsonrpc").textValue())) {
      throw invalid("A message needs \"jsonrpc\": \"2.0\"");
    }
    if (tree.has("method")) {
      if (!tree.path("method").isTextual()) {
        throw invalid("The method must be a string");
      }
      if (tree.has("id") && idOf(tree).isNull()) {
        throw invalid(
            "The id must be a number, or a string of at most " + MAX_ID_LENGTH + " characters");
      }
      if (tree.hasNonNull("params") && !tree.path("params").isObject()) {
        throw invalid("The params must be an object");
      }
    } else if (tree.hasNonNull("error")) {
      JsonNode error = tree.path("error");
      if (!error.path("code").isIntegralNumber() || !error.path("message").isTextual()) {
        throw invalid("An error needs a code and a message");
      }
      tree.remove("result");
    } else if (tree.path("result").isObject()) {
      tree.remove("error");
    } else {
      throw invalid("A message needs a method, a result object or an error");
    }
    return new RpcMessage(tree);
  }

  private static RpcException invalid(String why) {
    return new RpcException(RpcException.INVALID_REQUEST, why);
  }

  /**
   * Returns the id of a value that may not be a valid message, or JSON null if it has no valid id.
   */
  public static JsonNode idOf(JsonNode value) {
    JsonNode id = value.path("id");
    return (id.isTextual() && id.asText().length() <= MAX_ID_LENGTH) || id.isNumber()
        ? id
        : NullNode.getInstance();
  }

  private static ObjectNode envelope() {
    return Json.object().put("jsonrpc", "2.0");
  }

  /** Returns a notification. With an id, it becomes a request. */
  public static RpcMessage ofMethod(String method, ObjectNode params) {
    return new RpcMessage(envelope().put("method", method).set("params", params));
  }

  public static RpcMessage result(JsonNode id, ObjectNode result) {
    return new RpcMessage(envelope().<ObjectNode>set("id", id).set("result", result));
  }

  static RpcMessage error(JsonNode id, ObjectNode error) {
    return new RpcMessage(envelope().<ObjectNode>set("id", id).set("error", error));
  }

  public ObjectNode tree() {
    return tree;
  }

  public boolean isResponse() {
    return !tree.has("method");
  }

  public boolean isRequest() {
    return !isResponse() && tree.has("id");
  }

  public boolean isError() {
    return isResponse() && tree.has("error");
  }

  public JsonNode id() {
    return idOf(tree);
  }

  /** Changes the id, and returns this message. */
  public RpcMessage withId(JsonNode id) {
    tree.set("id", id);
    return this;
  }

  public String method() {
    return tree.path("method").asText();
  }

  /** Returns the params for reading or changing; absent ones become an empty object. */
  public ObjectNode params() {
    return Json.child(tree, "params");
  }

  /** Returns a field of the params' {@code _meta}, which may be a missing node. */
  public JsonNode meta(String key) {
    return tree.path("params").path("_meta").path(key);
  }

  /** Returns a param that must be a string. */
  public String text(String param) {
    JsonNode value = tree.path("params").path(param);
    if (!value.isTextual()) {
      throw RpcException.invalidParams(method() + " needs the string \"" + param + "\"");
    }
    return value.asText();
  }

  /** Returns the result, which is empty for an error. */
  public ObjectNode result() {
    return tree.get("result") instanceof ObjectNode result ? result : Json.object();
  }

  /** Returns the error, which is empty for a result. */
  public ObjectNode error() {
    return tree.get("error") instanceof ObjectNode error ? error : Json.object();
  }

  /**
   * Returns a copy whose id, params and {@code _meta} can be changed without affecting this
   * message.
   */
  public RpcMessage copy() {
    ObjectNode params = Json.shallowCopy(params());
    if (params.get("_meta") instanceof ObjectNode meta) {
      params.set("_meta", Json.shallowCopy(meta));
    }
    return new RpcMessage(Json.shallowCopy(tree).set("params", params));
  }
}
