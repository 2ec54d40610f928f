package aegis.mcp.pins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The tools and instructions that a server reported at one time.
 *
 * @param instructions its instructions for the model, or an empty string
 * @param tools each tool's whole definition, by name
 */
public record ObservedTools(String instructions, Map<String, ObjectNode> tools) {
  /** Keeps the tools in the server's order. If two have the same name, it keeps the first. */
  public static ObservedTools of(String instructions, List<ObjectNode> tools) {
    Map<String, ObjectNode> named = new LinkedHashMap<>();
    tools.forEach(tool -> named.putIfAbsent(tool.path("name").asText(), tool));
    return new ObservedTools(instructions, named);
  }
}
