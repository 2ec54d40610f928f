package aegis.mcp.pins;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compares tool definitions. The order of keys does not count, nor that of a list which JSON Schema
 * treats as a set. Pins are stored as the server gave them; only the comparison sorts.
 */
public final class DefinitionComparison {
  private static final Set<String> SETS = Set.of("required", "enum", "type");
  private static final Set<String> ALTERNATIVES = Set.of("allOf", "anyOf", "oneOf");

  /** The keywords that hold a schema, or a list of them. */
  private static final Set<String> SUBSCHEMAS =
      Set.of(
          "items",
          "prefixItems",
          "additionalItems",
          "unevaluatedItems",
          "contains",
          "additionalProperties",
          "unevaluatedProperties",
          "propertyNames",
          "contentSchema",
          "not",
          "if",
          "then",
          "else");

  /** The keywords that map names to schemas, or to sets of names. */
  private static final Set<String> MAPS =
      Set.of(
          "properties",
          "patternProperties",
          "$defs",
          "definitions",
          "dependentSchemas",
          "dependentRequired",
          "dependencies");

  /** A reference such as {@code #/anyOf/0} gives the order of alternatives a meaning. */
  private static final Pattern BY_POSITION = Pattern.compile("/(all|any|one)Of/");

  private final boolean sortsAlternatives;

  private DefinitionComparison(JsonNode schema) {
    sortsAlternatives =
        Stream.of("$ref", "$dynamicRef")
            .flatMap(keyword -> schema.findValuesAsText(keyword).stream())
            .noneMatch(BY_POSITION.asPredicate());
  }

  public static boolean areSame(ObjectNode one, ObjectNode other) {
    return one.equals(other) || normalized(one).equals(normalized(other));
  }

  /** Returns a canonical form, which is equal for equivalent definitions. */
  static ObjectNode normalized(ObjectNode tool) {
    ObjectNode copy = Json.shallowCopy(tool);
    for (String field : List.of("inputSchema", "outputSchema")) {
      if (tool.has(field)) {
        copy.set(field, new DefinitionComparison(tool.path(field)).schema(tool.path(field)));
      }
    }
    return copy;
  }

  private JsonNode schema(JsonNode schema) {
    if (schema.isArray()) {
      return Json.array().addAll(schema.valueStream().map(this::schema).toList());
    }
    if (!schema.isObject()) {
      return schema;
    }
    ObjectNode copy = Json.object();
    schema.forEachEntry((keyword, value) -> copy.set(keyword, valueOf(keyword, value, schema)));
    return copy;
  }

  private JsonNode valueOf(String keyword, JsonNode value, JsonNode schema) {
    if (SETS.contains(keyword)) {
      return keyword.equals("enum") && labelsEnumByPosition(schema) ? value : sorted(value);
    }
    if (ALTERNATIVES.contains(keyword)) {
      return sortsAlternatives ? sorted(schema(value)) : schema(value);
    }
    if (MAPS.contains(keyword) && value.isObject()) {
      ObjectNode copy = Json.object();
      value.forEachEntry(
          (name, entry) -> copy.set(name, entry.isArray() ? sorted(entry) : schema(entry)));
      return copy;
    }
    return SUBSCHEMAS.contains(keyword) ? schema(value) : value;
  }

  /** A list such as {@code enumNames} describes the values of {@code enum} in their order. */
  private static boolean labelsEnumByPosition(JsonNode schema) {
    return schema
        .propertyStream()
        .anyMatch(
            field ->
                field.getValue().isArray()
                    && !field.getKey().equals("enum")
                    && field.getKey().toLowerCase(Locale.ROOT).contains("enum"));
  }

  private static JsonNode sorted(JsonNode list) {
    if (!list.isArray()) {
      return list;
    }
    return Json.array()
        .addAll(
            list.valueStream()
                .map(item -> Map.entry(Json.sortedText(item), item))
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .toList());
  }
}
