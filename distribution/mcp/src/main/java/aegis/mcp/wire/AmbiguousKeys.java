package aegis.mcp.wire;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.Set;

/**
 * Refuses a client's message that a server could read otherwise than the gateway did. Some JSON
 * libraries, such as Go's and cJSON, match keys whatever their case, or end them at a NUL. To
 * those, {@code "Name"} could name a tool that is denied, and {@code "Arguments"} could replace
 * those that the operator approved.
 */
public final class AmbiguousKeys {
  private static final Set<String> IN_MESSAGE =
      Set.of("jsonrpc", "id", "method", "params", "result", "error");
  private static final Set<String> IN_PARAMS = Set.of("name", "arguments", "uri", "ref", "task");
  private static final int MAX_LENGTH = 9;

  private AmbiguousKeys() {}

  /** Throws {@link RpcException} if a key is another spelling of one that the gateway acts on. */
  public static void refuse(RpcMessage message) {
    refuse(message.tree(), IN_MESSAGE);
    refuse(message.tree().path("params"), IN_PARAMS);
  }

  private static void refuse(JsonNode object, Set<String> known) {
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      String folded = folded(field.getKey());
      if (known.contains(folded) && !folded.equals(field.getKey())) {
        throw new RpcException(
            RpcException.INVALID_REQUEST,
            "A server could take another key of this message for \"%s\". Spell it so, or remove it"
                .formatted(folded));
      }
    }
  }

  /** Going through upper case also folds the long s and the dotless i. */
  private static String folded(String key) {
    StringBuilder folded = new StringBuilder();
    for (int i = 0; i < key.length() && key.charAt(i) != 0 && folded.length() <= MAX_LENGTH; i++) {
      if (key.charAt(i) != '_' && key.charAt(i) != '-') {
        folded.append(Character.toLowerCase(Character.toUpperCase(key.charAt(i))));
      }
    }
    return folded.toString();
  }
}
