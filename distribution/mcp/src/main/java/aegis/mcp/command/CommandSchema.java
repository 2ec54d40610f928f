package aegis.mcp.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Request;
import aegis.host.config.Tool;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** How a command looks as an MCP tool, and how a call's arguments become a request. */
public final class CommandSchema {
  private static final String INPUT = "input";

  private final Tool tool;
  private final ObjectNode properties = Json.object();

  public CommandSchema(Tool tool) {
    this.tool = tool;
    tool.parameters().forEach((name, text) -> properties.set(name, nested(name, text)));
    properties.putObject(INPUT).put("type", "string").put("description", "Text for standard input");
  }

  private static JsonNode nested(String name, String text) {
    JsonNode schema;
    try {
      schema = Json.parse(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new IllegalArgumentException("the host let through a schema that is not JSON", e);
    }
    // The schema is nested in a larger one, so its references to itself need a new path.
    for (JsonNode holder : schema.has("$id") ? List.<JsonNode>of() : schema.findParents("$ref")) {
      String reference = holder.path("$ref").asText();
      if (reference.equals("#") || reference.startsWith("#/")) {
        ((ObjectNode) holder).put("$ref", "#/properties/" + name + reference.substring(1));
      }
    }
    // Clients require an object, although JSON Schema also allows true and false.
    return schema.isObject() ? schema : Json.object();
  }

  /** Returns the entry for {@code tools/list}. */
  public ObjectNode definition(String name) {
    ObjectNode definition = Json.object().put("name", name);
    definition.put(
        "description", tool.description().isEmpty() ? "Runs " + tool.name() : tool.description());
    ObjectNode schema = definition.putObject("inputSchema").put("type", "object");
    schema.set("properties", properties);
    tool.parameters().keySet().stream()
        .filter(parameter -> !properties.path(parameter).has("default"))
        .forEach(parameter -> schema.withArrayProperty("required").add(parameter));
    schema.put("additionalProperties", false);
    return definition;
  }

  /**
   * Converts a call's arguments to a request. JSON types are checked here, because the host sees
   * only each value's text.
   *
   * @throws IllegalArgumentException with a message for the agent
   */
  public Request request(JsonNode arguments) {
    Request request =
        Request.of(arguments.hasNonNull(INPUT) ? text(INPUT, arguments.get(INPUT)) : "");
    for (Map.Entry<String, JsonNode> argument : arguments.properties()) {
      String name = argument.getKey();
      JsonNode value = argument.getValue();
      // Some models must send every parameter, and send null for one that they mean to omit.
      if (!name.equals(INPUT) && !(value.isNull() && properties.path(name).has("default"))) {
        request = request.withArgument(name, text(name, value));
      }
    }
    return request;
  }

  private String text(String name, JsonNode value) {
    JsonNode type = properties.path(name).path("type");
    List<String> allowed =
        (type.isTextual() ? Stream.of(type) : type.valueStream()).map(JsonNode::asText).toList();
    String actual = value.getNodeType().name().toLowerCase(Locale.ROOT);
    boolean fits = allowed.contains(actual) || (value.isNumber() && allowed.contains("integer"));
    if (!allowed.isEmpty() && !fits) {
      throw new IllegalArgumentException(
          "the argument %s must be of type %s, not %s"
              .formatted(UntrustedText.quoted(name), String.join(" or ", allowed), actual));
    }
    if (value.isBigDecimal()
        && allowed.contains("integer")
        && value.canConvertToLong()
        && value.canConvertToExactIntegral()) {
      return Long.toString(value.longValue());
    }
    return value.isTextual() ? value.asText() : new String(Json.bytes(value), UTF_8);
  }
}
