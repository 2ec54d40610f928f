package aegis.host.resolve;

import aegis.host.text.Suggestions;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One parameter's schema. Its libraries load slowly, so only a tool with parameters gets here.
 *
 * <p>The validator is given text, never a tree. An application may replace it with version 3, as
 * Spring AI does, and that takes the trees of another Jackson.
 */
final class ParameterSchema {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

  /** The keywords by which a schema says that it wants something other than text. */
  private static final Set<String> TYPING = Set.of("type", "enum", "const");

  private static final SchemaRegistry SCHEMAS =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);
  private static final Schema META =
      SCHEMAS.getSchema(SchemaLocation.of(SpecificationVersion.DRAFT_2020_12.getDialectId()));

  private final String name;
  private final JsonNode source;
  private final Schema schema;

  /** Throws {@link IllegalArgumentException} if the text is not a valid JSON Schema. */
  ParameterSchema(String name, String json) {
    this.name = name;
    try {
      // A default reaches the tool as text, so 1.10 must not become 1.1.
      source = JSON.reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).readTree(json);
      violation(META, json)
          .ifPresent(
              text -> {
                throw new IllegalArgumentException(text);
              });
      refuseMisspeltKeywords(source);
      schema = SCHEMAS.getSchema(json, InputFormat.JSON);
      schema.initializeValidators();
      // Only a trial validation finds a reference that leads back to itself.
      schema.validate("null", InputFormat.JSON);
    } catch (StackOverflowError e) {
      throw new IllegalArgumentException("it refers to itself without end", e);
    } catch (JsonProcessingException | RuntimeException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    fallback().ifPresent(this::check);
  }

  /** JSON Schema ignores unknown keywords, so a typo would silently drop a constraint. */
  private static void refuseMisspeltKeywords(JsonNode schema) {
    Set<String> known =
        new HashSet<>(
            SCHEMAS
                .getDialect(SpecificationVersion.DRAFT_2020_12.getDialectId())
                .getKeywords()
                .keySet());
    known.add("format");
    for (Map.Entry<String, JsonNode> entry : schema.properties()) {
      String keyword = entry.getKey();
      if (!known.contains(keyword) && !keyword.startsWith("x-")) {
        throw new IllegalArgumentException(
            "\"" + keyword + "\" is no keyword. " + Suggestions.advice(keyword, known));
      }
    }
  }

  private static Optional<String> violation(Schema schema, String json) {
    return schema.validate(json, InputFormat.JSON).stream()
        .findFirst()
        .map(error -> (error.getInstanceLocation() + " " + error.getMessage()).strip());
  }

  /** Returns the schema's default, as a caller would give it. */
  Optional<String> fallback() {
    return Optional.ofNullable(source.get("default"))
        .map(value -> value.isTextual() ? value.asText() : value.toString());
  }

  /** Tells whether the operator wrote exactly this value into the schema. */
  boolean lists(String value) {
    List<JsonNode> listed = new ArrayList<>(List.of(source.path("const"), source.path("default")));
    source.path("enum").forEach(listed::add);
    return listed.stream().anyMatch(node -> node.isValueNode() && node.asText().equals(value));
  }

  /** Accepts a value that fits as a string, or as the JSON that it spells. */
  void check(String value) {
    Optional<String> violation;
    try {
      violation = mismatch(value);
    } catch (StackOverflowError | RuntimeException e) {
      violation = Optional.of("it is too large to be checked");
    }
    if (violation.isPresent()) {
      throw new IllegalArgumentException(
          "the argument \"" + name + "\" does not fit its schema: " + violation.get());
    }
  }

  private Optional<String> mismatch(String value) {
    String text = JSON.getNodeFactory().textNode(value).toString();
    // A pattern or length says nothing of an array, so ["anything"] would slip past it as JSON.
    boolean wantsOtherType =
        schema.validate(text, InputFormat.JSON).stream()
            .anyMatch(error -> TYPING.contains(error.getKeyword()));
    return violation(schema, wantsOtherType && spellsOtherType(value) ? value : text);
  }

  private static boolean spellsOtherType(String value) {
    try {
      // The tool gets the text itself, so a quoted or padded spelling is not the value it denotes.
      JsonNode node = JSON.readTree(value);
      return !node.isTextual() && !node.isMissingNode() && value.equals(value.strip());
    } catch (JsonProcessingException notJson) {
      return false;
    }
  }
}
