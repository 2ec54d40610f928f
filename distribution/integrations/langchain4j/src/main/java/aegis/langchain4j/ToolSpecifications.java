package aegis.langchain4j;

import aegis.tools.ToolDescription;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonRawSchema;
import dev.langchain4j.model.chat.request.json.JsonSchemaElement;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Converts a tool's JSON Schema to LangChain4j's form. */
final class ToolSpecifications {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private ToolSpecifications() {}

  static ToolSpecification of(ToolDescription tool) {
    JsonNode schema;
    try {
      schema = JSON.readTree(tool.inputSchema());
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
    return ToolSpecification.builder()
        .name(tool.name())
        .description(tool.description())
        .parameters(parameters(schema))
        .build();
  }

  static JsonObjectSchema parameters(JsonNode schema) {
    // LangChain4j writes all definitions under the newer of their two keywords.
    for (JsonNode holder : schema.findParents("$ref")) {
      if (holder.path("$ref").isTextual()) {
        String target = holder.path("$ref").asText();
        ((ObjectNode) holder).put("$ref", target.replaceFirst("^#/definitions/", "#/\\$defs/"));
      }
    }
    Map<String, JsonSchemaElement> definitions = members(schema.path("definitions"));
    definitions.putAll(members(schema.path("$defs")));
    List<String> required = new ArrayList<>();
    schema.path("required").forEach(name -> required.add(name.asText()));
    JsonObjectSchema.Builder parameters =
        JsonObjectSchema.builder()
            .addProperties(members(schema.path("properties")))
            .required(required)
            .definitions(definitions);
    if (schema.path("additionalProperties").isBoolean()) {
      parameters.additionalProperties(schema.path("additionalProperties").booleanValue());
    }
    return parameters.build();
  }

  /** Each schema stays raw, since LangChain4j's typed ones drop constraints such as a pattern. */
  private static Map<String, JsonSchemaElement> members(JsonNode object) {
    Map<String, JsonSchemaElement> members = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      JsonNode schema = member.getValue();
      members.put(
          member.getKey(), JsonRawSchema.from(schema.isObject() ? schema.toString() : "{}"));
    }
    return members;
  }
}
