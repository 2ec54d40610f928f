package aegis.mcp.importing;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.importing.EntryConverter.UnsupportedEntryException;
import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * One server's entry in a client's file. It remembers which keys were read, so that none is lost in
 * silence.
 */
final class ClientEntry {
  /** Values are limited because searching one for secrets takes more than linear time. */
  private static final int MAX_VALUE_LENGTH = 16_384;

  private final ObjectNode fields = Json.object();
  private final Set<String> unread = new LinkedHashSet<>();
  private final UnaryOperator<String> expand;

  /** Takes what replaces the client's own variables, such as {@code ${workspaceFolder}}. */
  ClientEntry(JsonNode server, UnaryOperator<String> expand) {
    this.expand = expand;
    server.forEachEntry(fields::set);
    // Older versions of Zed nest the program, its args and its env.
    if (server.path("command").isObject()) {
      fields.remove("command");
      server
          .path("command")
          .forEachEntry((key, value) -> fields.set(key.equals("path") ? "command" : key, value));
    }
    fields.forEachEntry(
        (key, value) -> {
          if (!value.isNull() && !(value.isContainerNode() && value.isEmpty())) {
            unread.add(key);
          }
        });
  }

  /** Returns the value of the first of these keys that has one, or a missing node. */
  JsonNode take(String... keys) {
    for (String key : keys) {
      if (fields.hasNonNull(key)) {
        unread.remove(key);
        return fields.get(key);
      }
    }
    return MissingNode.getInstance();
  }

  Set<String> unread() {
    return unread;
  }

  Optional<String> text(String... keys) throws UnsupportedEntryException {
    JsonNode value = take(keys);
    return value.isMissingNode() ? Optional.empty() : Optional.of(text(value, keys[0]));
  }

  List<String> list(String... keys) throws UnsupportedEntryException {
    JsonNode value = take(keys);
    if (!value.isMissingNode() && !value.isArray()) {
      throw new UnsupportedEntryException("its " + keys[0] + " are not a list");
    }
    List<String> texts = new ArrayList<>();
    for (JsonNode item : value) {
      texts.add(text(item, keys[0]));
    }
    return texts;
  }

  Map<String, String> table(String... keys) throws UnsupportedEntryException {
    JsonNode value = take(keys);
    if (!value.isMissingNode() && !value.isObject()) {
      throw new UnsupportedEntryException("its " + keys[0] + " is not an object");
    }
    Map<String, String> table = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : value.properties()) {
      if (!entry.getValue().isNull()) {
        table.put(name(entry.getKey(), keys[0]), text(entry.getValue(), keys[0]));
      }
    }
    return table;
  }

  static String name(String name, String field) throws UnsupportedEntryException {
    if (!name.matches("[\\w.-]{1,200}")) {
      throw new UnsupportedEntryException("a name in its " + field + " cannot be a variable's");
    }
    return name;
  }

  private String text(JsonNode value, String field) throws UnsupportedEntryException {
    String text = value.asText();
    if (!value.isValueNode()
        || value.isNull()
        || text.contains("\0")
        || !UTF_8.newEncoder().canEncode(text)) {
      throw new UnsupportedEntryException("its " + field + " holds something other than text");
    }
    if (text.length() > MAX_VALUE_LENGTH) {
      throw new UnsupportedEntryException(
          "its " + field + " holds a value of more than 16,384 characters");
    }
    return expand.apply(text);
  }
}
