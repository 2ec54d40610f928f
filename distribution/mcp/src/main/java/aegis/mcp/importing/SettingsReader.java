package aegis.mcp.importing;

import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Reads selected parts of a client's JSON file. It skips the rest, which for some clients is a long
 * history, so its memory use does not depend on the size of the file.
 */
final class SettingsReader {
  /** A key is repeated in a selected part. */
  static final class RepeatedKeyException extends JsonParseException {
    private static final long serialVersionUID = 1L;

    RepeatedKeyException(JsonParser parser) {
      super(parser, "a key is repeated");
    }
  }

  /** In a sequence of keys, stands for every key. */
  static final String ANY_KEY = "*";

  private static final int MAX_FILE_BYTES = 64 << 20;
  private static final int MAX_KEPT_BYTES = 1 << 20;

  /** The parser caches at most about 50,000 keys, so only long keys need a limit of their own. */
  private static final int MAX_SHORT_KEY_LENGTH = 256;

  private static final int MAX_LONG_KEY_CHARACTERS = 4 << 20;

  private static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
                  .build())
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .build();

  private final Path file;
  private long fileBytes;
  private long keptBytes;
  private long longKeyCharacters;
  private boolean keeping;

  private SettingsReader(Path file) {
    this.file = file;
  }

  /** Returns the file's tree with only the values that these sequences of keys lead to. */
  static JsonNode read(Path file, List<List<String>> places) throws IOException {
    SettingsReader reader = new SettingsReader(file);
    reader.checkSize(Files.size(file));
    try (InputStream in = reader.counted(Files.newInputStream(file));
        JsonParser parser = JSON.createParser(in)) {
      parser.nextToken();
      JsonNode root = reader.select(parser, places);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "more follows the closing brace");
      }
      return root;
    }
  }

  private JsonNode select(JsonParser parser, List<List<String>> places) throws IOException {
    ObjectNode kept = JSON.createObjectNode();
    if (!parser.isExpectedStartObjectToken()) {
      skip(parser);
      return kept;
    }
    if (places.contains(List.<String>of())) {
      return keep(parser);
    }
    while (next(parser) == JsonToken.FIELD_NAME) {
      String key = parser.currentName();
      List<List<String>> below =
          places.stream()
              .filter(place -> place.get(0).equals(key) || place.get(0).equals(ANY_KEY))
              .map(place -> place.subList(1, place.size()))
              .toList();
      if (kept.has(key)) {
        throw new RepeatedKeyException(parser);
      }
      parser.nextToken();
      if (below.isEmpty()) {
        skip(parser);
      } else {
        JsonNode value = select(parser, below);
        // A file may have any number of keys that only ANY_KEY leads to.
        if (!value.isEmpty() || places.stream().anyMatch(place -> place.get(0).equals(key))) {
          kept.set(key, value);
        }
      }
    }
    return kept;
  }

  private JsonNode keep(JsonParser parser) throws IOException {
    keeping = true;
    try {
      return JSON.readTree(parser);
    } catch (MismatchedInputException e) {
      // Any JSON fits a tree, so only a repeated key is a mismatch.
      throw new RepeatedKeyException(parser);
    } finally {
      keeping = false;
    }
  }

  private void skip(JsonParser parser) throws IOException {
    int depth = parser.hasCurrentToken() && parser.currentToken().isStructStart() ? 1 : 0;
    while (depth > 0) {
      JsonToken token = next(parser);
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
    }
  }

  private JsonToken next(JsonParser parser) throws IOException {
    JsonToken token = parser.nextToken();
    if (token == JsonToken.FIELD_NAME && parser.currentName().length() > MAX_SHORT_KEY_LENGTH) {
      longKeyCharacters += parser.currentName().length();
      if (longKeyCharacters > MAX_LONG_KEY_CHARACTERS) {
        throw new ConfigException(
            file + " has more than 4 MiB of long keys. Copy its servers into a file of their own");
      }
    }
    return token;
  }

  private InputStream counted(InputStream source) {
    return new FilterInputStream(source) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = super.read(bytes, offset, length);
        count(Math.max(0, count));
        return count;
      }
    };
  }

  private void checkSize(long bytes) {
    if (bytes > MAX_FILE_BYTES) {
      throw new ConfigException(file + " is larger than 64 MiB. Name a client's JSON settings");
    }
  }

  private void count(int bytes) {
    fileBytes += bytes;
    keptBytes += keeping ? bytes : 0;
    checkSize(fileBytes);
    if (keptBytes > MAX_KEPT_BYTES) {
      throw new ConfigException(file + " has more than 1 MiB of servers. Split it into several");
    }
  }
}
