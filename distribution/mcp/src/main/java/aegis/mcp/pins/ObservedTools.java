package aegis.mcp.pins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a server said of itself at one time.
 *
 * @param instructions its words for the model, or an empty string
 * @param tools each tool's whole definition, by name
 */
public record ObservedTools(String instructions, Map<String, ObjectNode> tools) {
  /** Takes the tools in the server's order. Of two with one name, the first counts. */
  public static ObservedTools of(String instructions, List<ObjectNode> tools) {
    Map<String, ObjectNode> named = new LinkedHashMap<>();
    tools.forEach(tool -> named.putIfAbsent(tool.path("name").asText(), tool));
    return new ObservedTools(instructions, named);
  }
}
