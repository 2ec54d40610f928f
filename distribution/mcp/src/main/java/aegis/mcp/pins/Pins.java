package aegis.mcp.pins;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one server is allowed to say of itself. Immutable. A tool can have several approved forms,
 * since a server may word it by the client or change it in mid-session.
 *
 * @param withheld what a gateway has seen and held back since the last approval
 */
public record Pins(List<String> instructions, List<ObjectNode> tools, ObservedTools withheld) {
  private static final int VERSION = 1;
  private static final int MOST_WITHHELD_BYTES = 4 << 20;
  private static final int MAX_WITHHELD_MEMORY = 16 << 20;
  private static final ObservedTools NOTHING = new ObservedTools("", Map.of());

  /** Approves exactly what these sightings hold. */
  public static Pins approving(ObservedTools... sightings) {
    return new Pins(
        Stream.of(sightings)
            .map(ObservedTools::instructions)
            .filter(text -> !text.isEmpty())
            .distinct()
            .toList(),
        distinct(Stream.of(sightings).flatMap(seen -> seen.tools().values().stream())),
        NOTHING);
  }

  private static List<ObjectNode> distinct(Stream<ObjectNode> tools) {
    Map<ObjectNode, ObjectNode> first = new LinkedHashMap<>();
    tools.forEachOrdered(tool -> first.putIfAbsent(DefinitionComparison.normalized(tool), tool));
    return List.copyOf(first.values());
  }

  /** Returns a test of whether a definition is approved. Order without meaning does not count. */
  Predicate<ObjectNode> approves() {
    Map<String, List<ObjectNode>> forms =
        tools.stream().collect(Collectors.groupingBy(Pins::nameOf));
    return tool ->
        forms.getOrDefault(nameOf(tool), List.of()).stream()
            .anyMatch(form -> DefinitionComparison.areSame(form, tool));
  }

  /** Returns the part of a sighting that is not approved. */
  public ObservedTools unapproved(ObservedTools seen) {
    return ObservedTools.of(
        instructions.contains(seen.instructions()) ? "" : seen.instructions(),
        seen.tools().values().stream().filter(approves().negate()).toList());
  }

  /** Remembers what of a sighting is not approved, for the operator to review. */
  Pins noting(ObservedTools seen) {
    ObservedTools news = unapproved(seen);
    Map<String, ObjectNode> all = new LinkedHashMap<>(withheld.tools());
    news.tools()
        .forEach(
            (name, tool) ->
                all.merge(
                    name, tool, (old, now) -> DefinitionComparison.areSame(old, now) ? old : now));
    JsonNode kept = Json.array().addAll(all.values());
    if (Json.length(kept) > MOST_WITHHELD_BYTES || Json.weight(kept) > MAX_WITHHELD_MEMORY) {
      return this;
    }
    String text = news.instructions().isEmpty() ? withheld.instructions() : news.instructions();
    return new Pins(instructions, tools, new ObservedTools(text, all));
  }

  /**
   * Returns the pins that approving would give: what the server says at a fresh start, and what
   * gateways have withheld. A tool that has changed at the start loses its earlier forms. Any other
   * keeps them, since some appear only in mid-session.
   */
  public Pins after(ObservedTools now) {
    ObservedTools news = unapproved(now);
    ObservedTools held =
        ObservedTools.of(
            news.instructions().isEmpty() ? withheld.instructions() : "",
            withheld.tools().values().stream()
                .filter(tool -> !news.tools().containsKey(nameOf(tool)))
                .toList());
    Pins current = approving(now, held);
    Stream<ObjectNode> kept =
        tools.stream().filter(tool -> !news.tools().containsKey(nameOf(tool)));
    return new Pins(
        current.instructions(), distinct(Stream.concat(current.tools().stream(), kept)), NOTHING);
  }

  static String nameOf(ObjectNode tool) {
    return tool.path("name").asText();
  }

  /** Returns the names of the approved tools. */
  public List<String> names() {
    return tools.stream().map(Pins::nameOf).distinct().toList();
  }

  ObjectNode toJson(String config, String server) {
    ObjectNode json =
        Json.object().put("version", VERSION).put("config", config).put("server", server);
    instructions.forEach(json.putArray("instructions")::add);
    json.putArray("tools").addAll(tools);
    json.putObject("withheld")
        .put("instructions", withheld.instructions())
        .putArray("tools")
        .addAll(withheld.tools().values());
    return json;
  }

  static Pins parse(byte[] bytes) throws IOException {
    JsonNode json;
    try {
      json = Json.parse(bytes);
    } catch (IOException e) {
      throw new IOException("it is not JSON", e);
    }
    JsonNode version = json.path("version");
    if (version.isInt() && version.intValue() > VERSION) {
      throw new IOException("it has version " + version + ", from a newer Aegis");
    }
    if (!version.isInt() || version.intValue() != VERSION) {
      throw new IOException("it has no version");
    }
    JsonNode withheld = json.path("withheld");
    return new Pins(
        json.path("instructions").valueStream().map(JsonNode::asText).toList(),
        definitions(json.path("tools")),
        withheld.isMissingNode()
            ? NOTHING
            : ObservedTools.of(
                withheld.path("instructions").asText(), definitions(withheld.path("tools"))));
  }

  private static List<ObjectNode> definitions(JsonNode list) throws IOException {
    if (!list.isArray() || !list.valueStream().allMatch(tool -> tool.path("name").isTextual())) {
      throw new IOException("its list of tools is damaged");
    }
    return list.valueStream().map(ObjectNode.class::cast).toList();
  }
}
