package aegis.mcp.wire;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/** JSON as trees that keep every field, and every digit of a number. */
public final class Json {
  private static final int DEEPEST = 500;
  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxStringLength(Integer.MAX_VALUE)
                          .maxNestingDepth(DEEPEST)
                          .build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();
  private static final ObjectReader READER = MAPPER.readerFor(JsonNode.class);
  private static final ObjectWriter WRITER = MAPPER.writerFor(JsonNode.class);

  private Json() {}

  /** Reads exactly one value. */
  public static JsonNode parse(byte[] bytes) throws IOException {
    try {
      return READER.readValue(bytes);
    } catch (NumberFormatException hugeExponent) {
      throw new IOException("a number is out of range", hugeExponent);
    }
  }

  static JsonParser tokens(byte[] bytes) throws IOException {
    return MAPPER.createParser(bytes);
  }

  /** Reads the value that the parser is at, whatever follows it. */
  static JsonNode current(JsonParser tokens) throws IOException {
    return READER.without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readValue(tokens);
  }

  /** Writes a value on one line, with no line end. */
  public static byte[] bytes(JsonNode value) {
    try {
      return WRITER.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a value on one line, with its line end. */
  public static byte[] line(JsonNode value) {
    byte[] bytes = bytes(value);
    byte[] line = Arrays.copyOf(bytes, bytes.length + 1);
    line[bytes.length] = '\n';
    return line;
  }

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static ArrayNode array() {
    return MAPPER.createArrayNode();
  }

  /** Returns the object in a field, after putting an empty one in place of anything else. */
  public static ObjectNode child(ObjectNode parent, String field) {
    return parent.get(field) instanceof ObjectNode child ? child : parent.putObject(field);
  }

  /** Returns a copy that shares its values with the original. */
  public static ObjectNode shallowCopy(ObjectNode original) {
    return object().setAll(original);
  }
}
