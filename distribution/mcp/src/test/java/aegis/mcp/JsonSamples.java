package aegis.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** JSON for tests: literal, generated, or damaged. */
public final class JsonSamples {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private JsonSamples() {}

  /** Parses JSON that is written with single quotes. */
  public static JsonNode json(String text) {
    try {
      return Json.parse(text.replace('\'', '"').getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static ObjectNode object(String text) {
    return (ObjectNode) json(text);
  }

  /** Returns values of any shape, whose keys and strings are often these words. */
  public static Arbitrary<JsonNode> values(String... words) {
    Arbitrary<String> texts =
        Arbitraries.oneOf(Arbitraries.of(words), Arbitraries.strings().ofMaxLength(8));
    Arbitrary<JsonNode> leaves =
        Arbitraries.oneOf(
            texts.map(NODES::textNode),
            Arbitraries.integers().map(NODES::numberNode),
            Arbitraries.of(NODES.nullNode(), NODES.booleanNode(true)));
    return Arbitraries.recursive(
        () -> leaves,
        inner ->
            Arbitraries.oneOf(
                leaves,
                inner.list().ofMaxSize(3).map(items -> NODES.arrayNode().addAll(items)),
                Arbitraries.maps(texts, inner)
                    .ofMaxSize(5)
                    .map(fields -> NODES.objectNode().<JsonNode>setAll(fields))),
        3);
  }

  /** Returns the text with a few stretches cut out or overwritten by bits of JSON. */
  public static Arbitrary<String> damaged(String text) {
    Arbitrary<String> bits =
        Arbitraries.of(
            "",
            "\"",
            "\\",
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            "null",
            "1e9999999999",
            "\\ud800",
            "\\u0000",
            "\0",
            "é",
            "\n",
            "/",
            "$");
    return Arbitraries.randomValue(Random::nextLong)
        .flatMap(
            seed ->
                bits.list()
                    .ofMinSize(1)
                    .ofMaxSize(3)
                    .map(
                        chosen -> {
                          Random random = new Random(seed);
                          StringBuilder result = new StringBuilder(text);
                          for (String bit : chosen) {
                            int at = random.nextInt(result.length());
                            result.replace(at, at + random.nextInt(4), bit);
                          }
                          return result.toString();
                        }));
  }
}
