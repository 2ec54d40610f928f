package aegis.images.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Reads the JSON documents of an image: indexes, manifests and configurations. */
public final class Documents {
  public static final int MAX_BYTES = 8 << 20;

  private static final ObjectMapper JSON = new ObjectMapper();

  private Documents() {}

  /** Reads a whole document, and closes the stream. */
  public static byte[] read(InputStream in) throws IOException {
    try (in) {
      byte[] content = in.readNBytes(MAX_BYTES + 1);
      if (content.length > MAX_BYTES) {
        throw ImageException.refusing("one of its JSON documents is larger than 8MiB");
      }
      return content;
    }
  }

  public static JsonNode parse(byte[] content) throws ImageException {
    try {
      return JSON.readTree(content);
    } catch (IOException notJson) {
      throw ImageException.refusing("its manifest or configuration is not JSON");
    }
  }

  public static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }
}
