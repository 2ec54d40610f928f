package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.node.POJONode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;

/** A JSON string that stays in UTF-8 until it is written, so that it takes no further memory. */
public final class Utf8Text extends JsonSerializable.Base {
  private final byte[] bytes;

  private Utf8Text(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Returns a node that can only be written. Bytes that are not UTF-8 become U+FFFD. */
  public static JsonNode node(byte[] bytes) {
    return new POJONode(new Utf8Text(bytes));
  }

  int size() {
    return bytes.length;
  }

  @Override
  public void serialize(JsonGenerator out, SerializerProvider provider) throws IOException {
    out.writeString(new InputStreamReader(new ByteArrayInputStream(bytes), UTF_8), -1);
  }

  @Override
  public void serializeWithType(JsonGenerator out, SerializerProvider provider, TypeSerializer type)
      throws IOException {
    serialize(out, provider);
  }
}
