package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** Reads and writes JSON trees, keeping every field and every digit of a number. */
public final class Json {
  private static final int MAX_DEPTH = 500;
  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxStringLength(Integer.MAX_VALUE)
                          .maxNestingDepth(MAX_DEPTH)
                          .build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();
  private static final ObjectReader READER = MAPPER.readerFor(JsonNode.class);
  private static final ObjectWriter WRITER = MAPPER.writerFor(JsonNode.class);
  private static final int BYTES_PER_FACTORY = 64 << 10;

  private static JsonFactory factory = MAPPER.getFactory().copy();
  private static int bytesParsed;

  private Json() {}

  /** Reads exactly one value. */
  public static JsonNode parse(byte[] bytes) throws IOException {
    try (JsonParser tokens = tokens(bytes)) {
      JsonNode value = READER.readValue(tokens);
      if (value == null) {
        throw new IOException("there is no value");
      }
      return value;
    } catch (NumberFormatException hugeExponent) {
      throw new IOException("a number is out of range", hugeExponent);
    }
  }

  static JsonParser tokens(byte[] bytes) throws IOException {
    return factoryFor(bytes.length).createParser(bytes);
  }

  /** A factory caches the keys that it has parsed, so each parses only so much. */
  private static synchronized JsonFactory factoryFor(int length) {
    if (length > BYTES_PER_FACTORY) {
      return MAPPER.getFactory().copy();
    }
    bytesParsed += length;
    if (bytesParsed > BYTES_PER_FACTORY) {
      factory = MAPPER.getFactory().copy();
      bytesParsed = length;
    }
    return factory;
  }

  /** Reads the value at the parser's position, and ignores what follows it. */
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

  /** Writes a value in chunks of a few KiB. It fails at the first chunk that the sink refuses. */
  static void write(JsonNode value, Predicate<byte[]> sink) throws IOException {
    WRITER.writeValue(
        new OutputStream() {
          private boolean failed;

          @Override
          public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            failed = failed || !sink.test(Arrays.copyOfRange(bytes, offset, offset + length));
            if (failed) {
              throw new IOException("the sink takes no more");
            }
          }
        },
        value);
  }

  /** Returns the number of bytes in a value's text, without keeping that text. */
  public static long length(JsonNode value) {
    AtomicLong length = new AtomicLong();
    try {
      write(value, chunk -> length.addAndGet(chunk.length) >= 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return length.get();
  }

  /** Returns a value's text with the keys of each object in order. */
  public static String sortedText(JsonNode value) {
    try {
      return WRITER.with(JsonNodeFeature.WRITE_PROPERTIES_SORTED).writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the start of a value's text, for a log or a message. */
  public static String excerpt(JsonNode value) {
    ByteArrayOutputStream start = new ByteArrayOutputStream();
    try {
      write(
          value,
          chunk -> {
            start.writeBytes(chunk);
            return false;
          });
    } catch (IOException afterTheFirstChunk) {
      // The rest is not wanted.
    }
    return start.toString(UTF_8);
  }

  /** Returns an upper estimate of the bytes of memory that a value takes. */
  public static long estimateMemory(JsonNode value) {
    long bytes = JsonSize.NODE_BYTES;
    if (value.isObject()) {
      for (Map.Entry<String, JsonNode> field : value.properties()) {
        bytes +=
            JsonSize.NODE_BYTES + 2L * field.getKey().length() + estimateMemory(field.getValue());
      }
    } else if (value.isArray()) {
      for (JsonNode item : value) {
        bytes += estimateMemory(item);
      }
    } else if (value instanceof BinaryNode binary) {
      bytes += binary.binaryValue().length;
    } else if (value instanceof POJONode node && node.getPojo() instanceof Utf8Text text) {
      bytes += text.size();
    } else {
      bytes += 2L * value.asText().length();
    }
    return bytes;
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

  /**
   * Returns the object in a field. If the field holds anything else, it is first set to an empty
   * object.
   */
  public static ObjectNode child(ObjectNode parent, String field) {
    return parent.get(field) instanceof ObjectNode child ? child : parent.putObject(field);
  }

  /** Returns a copy that shares its values with the original. */
  public static ObjectNode shallowCopy(ObjectNode original) {
    return object().setAll(original);
  }
}
