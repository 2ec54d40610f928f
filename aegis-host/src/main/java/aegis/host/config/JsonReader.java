package aegis.host.config;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Reads JSON, with the comments and trailing commas that editors allow in settings files. */
final class JsonReader {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
          .build();

  private JsonReader() {}

  static ConfigNode read(String text) {
    try (JsonParser parser = FACTORY.createParser(text)) {
      if (parser.nextToken() == null) {
        return new ConfigNode.Scalar(1, "", true);
      }
      ConfigNode root = value(parser, 0);
      if (parser.nextToken() != null) {
        throw new ConfigLineException(line(parser), "more follows the closing brace. Remove it");
      }
      return root;
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      String cause =
          e.getOriginalMessage().replaceFirst("(?s)(\\s*\\([^(]*\\[Source:|: enable `).*", "");
      throw new ConfigLineException(
          at == null ? 1 : Math.max(1, at.getLineNr()),
          "this is not valid JSON: " + cause + ". Check the quotes, commas and brackets");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ConfigNode value(JsonParser parser, int depth) throws IOException {
    int line = line(parser);
    if (depth > ConfigNode.MAX_DEPTH) {
      throw ConfigNode.tooDeep(line);
    }
    if (parser.currentToken() == JsonToken.START_ARRAY) {
      List<ConfigNode> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(value(parser, depth + 1));
      }
      return new ConfigNode.Sequence(line, items);
    }
    if (parser.currentToken() == JsonToken.START_OBJECT) {
      List<ConfigNode.Entry> entries = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        int keyLine = line(parser);
        String key = parser.currentName();
        parser.nextToken();
        entries.add(new ConfigNode.Entry(keyLine, key, value(parser, depth + 1)));
      }
      return new ConfigNode.Mapping(line, entries);
    }
    String text = parser.currentToken() == JsonToken.VALUE_NULL ? "" : parser.getText();
    return new ConfigNode.Scalar(line, text, parser.currentToken() != JsonToken.VALUE_STRING);
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }
}
