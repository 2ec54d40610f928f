package aegis.host.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.regex.Pattern;

/** Writes a parameter's schema as JSON. Only here do plain scalars get types, by JSON's rules. */
final class SchemaText {
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,99})?([eE][-+]?\\d{1,3})?");

  private SchemaText() {}

  static String of(Setting schema) {
    if (!(schema.node() instanceof Node.Mapping)) {
      throw schema.wrong("must be a JSON Schema, such as {type: string}");
    }
    return json(schema).toString();
  }

  private static JsonNode json(Setting setting) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (setting.node() instanceof Node.Scalar scalar) {
      String text = scalar.text();
      if (scalar.isNull()) {
        return nodes.nullNode();
      }
      if (scalar.plain() && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))) {
        return nodes.booleanNode(Boolean.parseBoolean(text));
      }
      boolean number = scalar.plain() && NUMBER.matcher(text).matches();
      return number ? nodes.numberNode(new BigDecimal(text)) : nodes.textNode(text);
    }
    if (setting.node() instanceof Node.Sequence) {
      ArrayNode array = nodes.arrayNode();
      setting.items().forEach(item -> array.add(json(item)));
      return array;
    }
    ObjectNode object = nodes.objectNode();
    setting.entries(key -> key).forEach((key, value) -> object.set(key, json(value)));
    return object;
  }
}
