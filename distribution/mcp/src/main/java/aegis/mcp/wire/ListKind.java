package aegis.mcp.wire;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;

/** The four things that a server lists. */
public enum ListKind {
  TOOLS("tools/list", "tools", "tools", "name"),
  PROMPTS("prompts/list", "prompts", "prompts", "name"),
  RESOURCES("resources/list", "resources", "resources", "uri"),
  TEMPLATES("resources/templates/list", "resources", "resourceTemplates", "uriTemplate");

  /** The kinds that have their own change notification. Templates share that of resources. */
  public static final List<ListKind> ANNOUNCED = List.of(TOOLS, PROMPTS, RESOURCES);

  public final String method;
  public final String capability;

  /** The result's field that holds the items. */
  public final String field;

  /** The item's field that identifies it. */
  public final String key;

  /** The notification that the list has changed. */
  public final String changed;

  /** The field of a subscription that asks for that notification. */
  public final String filter;

  ListKind(String method, String capability, String field, String key) {
    this.method = method;
    this.capability = capability;
    this.field = field;
    this.key = key;
    changed = "notifications/" + capability + "/list_changed";
    filter = capability + "ListChanged";
  }

  /**
   * Tells whether an item has the fields and types that clients require. One bad item makes a
   * client reject the whole list, including the items of every other server.
   */
  public boolean isWellFormed(JsonNode item) {
    return !item.path(key).asText().isEmpty()
        && item.path(key).isTextual()
        && item.path("name").isTextual()
        && (this != TOOLS || isObjectSchema(item.path("inputSchema")))
        && Stream.of("title", "description", "mimeType")
            .allMatch(field -> !item.has(field) || item.path(field).isTextual())
        && Stream.of("annotations", "outputSchema", "execution", "_meta")
            .allMatch(field -> !item.has(field) || item.path(field).isObject())
        && Stream.of("arguments", "icons")
            .allMatch(field -> !item.has(field) || item.path(field).isArray());
  }

  /** Tells whether a schema describes an object, in the plain way that legacy clients need. */
  public static boolean isObjectSchema(JsonNode schema) {
    return schema.path("type").asText().equals("object")
        && (!schema.has("properties") || schema.path("properties").isObject())
        && (!schema.has("required") || schema.path("required").isArray());
  }
}
