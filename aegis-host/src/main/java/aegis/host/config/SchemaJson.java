package aegis.host.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Writes a parameter's schema as JSON. Only here do plain scalars get types, by JSON's rules. */
final class SchemaJson {
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,99})?([eE][-+]?\\d{1,3})?");

  private static final Set<String> VALUES = Set.of("enum", "const", "default");

  private SchemaJson() {}

  static String of(Setting schema) {
    if (!(schema.node() instanceof ConfigNode.Mapping)) {
      throw schema.wrong("must be a JSON Schema, such as {type: string}");
    }
    return json(schema, false).toString();
  }

  private static JsonNode json(Setting setting, boolean asText) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (setting.node() instanceof ConfigNode.Scalar scalar) {
      String text = scalar.text();
      if (scalar.isNull()) {
        return nodes.nullNode();
      }
      boolean typed = scalar.plain() && !asText;
      if (typed && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))) {
        return nodes.booleanNode(Boolean.parseBoolean(text));
      }
      boolean number = typed && NUMBER.matcher(text).matches();
      return number ? nodes.numberNode(new BigDecimal(text)) : nodes.textNode(text);
    }
    if (setting.node() instanceof ConfigNode.Sequence) {
      ArrayNode array = nodes.arrayNode();
      setting.items().forEach(item -> array.add(json(item, asText)));
      return array;
    }
    ObjectNode object = nodes.objectNode();
    Map<String, Setting> entries = setting.entries(key -> key);
    Setting type = entries.get("type");
    // In {type: string, enum: [3.9, 3.10]}, no value could ever equal a number.
    boolean ofText =
        type != null
            && type.node() instanceof ConfigNode.Scalar name
            && name.text().equals("string");
    entries.forEach((key, value) -> object.set(key, json(value, ofText && VALUES.contains(key))));
    return object;
  }
}
