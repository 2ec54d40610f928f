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
 * The approved tools and instructions of one server. It is immutable. A tool can have several
 * approved definitions, since a server may describe it differently to each client, or change it
 * during a session.
 *
 * @param withheld what a gateway has seen and held back since the last approval
 */
public record Pins(List<String> instructions, List<ObjectNode> tools, ObservedTools withheld) {
  private static final int VERSION = 1;
  private static final int MAX_WITHHELD_BYTES = 4 << 20;
  private static final int MAX_WITHHELD_MEMORY = 16 << 20;
  private static final ObservedTools NOTHING = new ObservedTools("", Map.of());

  /** Returns pins that approve exactly these observations. */
  public static Pins approvingAll(ObservedTools... observations) {
    return new Pins(
        Stream.of(observations)
            .map(ObservedTools::instructions)
            .filter(text -> !text.isEmpty())
            .distinct()
            .toList(),
        distinct(Stream.of(observations).flatMap(seen -> seen.tools().values().stream())),
        NOTHING);
  }

  private static List<ObjectNode> distinct(Stream<ObjectNode> tools) {
    Map<ObjectNode, ObjectNode> first = new LinkedHashMap<>();
    tools.forEachOrdered(tool -> first.putIfAbsent(DefinitionComparison.normalized(tool), tool));
    return List.copyOf(first.values());
  }

  /**
   * Returns a test of whether a definition is approved. It compares as {@link DefinitionComparison}
   * does.
   */
  Predicate<ObjectNode> approves() {
    Map<String, List<ObjectNode>> forms =
        tools.stream().collect(Collectors.groupingBy(Pins::nameOf));
    return tool ->
        forms.getOrDefault(nameOf(tool), List.of()).stream()
            .anyMatch(form -> DefinitionComparison.areSame(form, tool));
  }

  /** Returns the part of an observation that is not approved. */
  public ObservedTools unapproved(ObservedTools seen) {
    return ObservedTools.of(
        instructions.contains(seen.instructions()) ? "" : seen.instructions(),
        seen.tools().values().stream().filter(approves().negate()).toList());
  }

  /**
   * Returns these pins with the unapproved part of an observation recorded, for the operator to
   * review.
   */
  Pins withWithheld(ObservedTools seen) {
    ObservedTools unapproved = unapproved(seen);
    Map<String, ObjectNode> all = new LinkedHashMap<>(withheld.tools());
    unapproved
        .tools()
        .forEach(
            (name, tool) ->
                all.merge(
                    name, tool, (old, now) -> DefinitionComparison.areSame(old, now) ? old : now));
    JsonNode kept = Json.array().addAll(all.values());
    if (Json.length(kept) > MAX_WITHHELD_BYTES || Json.estimateMemory(kept) > MAX_WITHHELD_MEMORY) {
      return this;
    }
    String text =
        unapproved.instructions().isEmpty() ? withheld.instructions() : unapproved.instructions();
    return new Pins(instructions, tools, new ObservedTools(text, all));
  }

  /**
   * Returns the pins that an approval would write: what the server reports at a fresh start, and
   * what gateways have withheld. A tool whose definition at the start is unapproved loses its
   * earlier definitions. Other tools keep theirs, since some appear only during a session.
   */
  public Pins after(ObservedTools now) {
    ObservedTools unapproved = unapproved(now);
    ObservedTools held =
        ObservedTools.of(
            unapproved.instructions().isEmpty() ? withheld.instructions() : "",
            withheld.tools().values().stream()
                .filter(tool -> !unapproved.tools().containsKey(nameOf(tool)))
                .toList());
    Pins current = approvingAll(now, held);
    Stream<ObjectNode> kept =
        tools.stream().filter(tool -> !unapproved.tools().containsKey(nameOf(tool)));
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
