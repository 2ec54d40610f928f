package aegis.tools;

import com.fasterxml.jackson.databind.JsonNode;

/** What a model is told of one tool. Immutable. */
public final class ToolDescription {
  private final String name;
  private final String description;
  private final String inputSchema;

  ToolDescription(JsonNode definition) {
    name = definition.path("name").asText();
    description = definition.path("description").asText("");
    JsonNode schema = definition.path("inputSchema");
    inputSchema = schema.isObject() ? schema.toString() : "{\"type\":\"object\"}";
  }

  /** Returns the name to call it by: at most 64 letters, digits, underscores and dashes. */
  public String name() {
    return name;
  }

  /** Returns what the tool does, or an empty string if its server does not say. */
  public String description() {
    return description;
  }

  /** Returns the JSON Schema of its arguments, as JSON text. */
  public String inputSchema() {
    return inputSchema;
  }

  @Override
  public String toString() {
    return name;
  }
}
