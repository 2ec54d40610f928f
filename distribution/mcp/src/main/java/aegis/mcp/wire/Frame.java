package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bytes of one message; of one that was too long, only the first and the last. */
public final class Frame {
  static final int KEPT = 1024;

  /** The TypeScript SDK puts the id last. */
  private static final Pattern LAST_ID =
      Pattern.compile("[{,]\\s*\"id\"\\s*:\\s*(\"[^\"\\\\]*\"|-?\\d+)\\s*}\\s*$");

  private final byte[] head;
  private final byte[] tail;
  private final int exceeded;

  private Frame(byte[] head, byte[] tail, int exceeded) {
    this.head = head;
    this.tail = tail;
    this.exceeded = exceeded;
  }

  public static Frame whole(byte[] bytes) {
    return new Frame(bytes, bytes, 0);
  }

  public static Frame tooLong(byte[] head, byte[] tail, int limit) {
    return new Frame(head, tail, limit);
  }

  public boolean isTooLong() {
    return exceeded > 0;
  }

  public int size() {
    return isTooLong() ? exceeded : head.length;
  }

  /** Returns the first bytes, for a log. */
  public String start() {
    return new String(head, 0, Math.min(head.length, KEPT), UTF_8);
  }

  /** Returns the value, or throws {@link RpcException}. */
  public JsonNode parse() {
    if (isTooLong()) {
      throw new RpcException(
          RpcException.INVALID_REQUEST, "The message is longer than " + exceeded + " bytes");
    }
    try {
      return Json.parse(head);
    } catch (IOException e) {
      throw new RpcException(
          RpcException.PARSE_ERROR, "The message is not JSON in UTF-8, or is nested too deeply");
    }
  }

  /** Finds the id of a message that cannot be parsed, so that its asker need not wait in vain. */
  public JsonNode salvageId() {
    try (JsonParser tokens = Json.tokens(head)) {
      if (tokens.nextToken() == JsonToken.START_OBJECT) {
        for (String name; (name = tokens.nextFieldName()) != null; tokens.skipChildren()) {
          if (tokens.nextToken().isScalarValue() && name.equals("id")) {
            JsonNode id = Json.current(tokens);
            // Only what follows shows that a number was not cut short.
            boolean whole = tokens.currentLocation().getByteOffset() < head.length;
            return whole ? Message.idOf(Json.object().set("id", id)) : NullNode.getInstance();
          }
        }
      }
    } catch (IOException | NumberFormatException brokenBeforeTheId) {
      return lastId();
    }
    return NullNode.getInstance();
  }

  private JsonNode lastId() {
    int from = Math.max(0, tail.length - KEPT);
    Matcher id = LAST_ID.matcher(new String(tail, from, tail.length - from, UTF_8));
    try {
      return id.find() ? Json.parse(id.group(1).getBytes(UTF_8)) : NullNode.getInstance();
    } catch (IOException e) {
      return NullNode.getInstance();
    }
  }
}
