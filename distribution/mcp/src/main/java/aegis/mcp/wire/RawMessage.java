package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The unparsed bytes of one message. A refused message has only its first and last bytes. The
 * reservation also covers the parsed value, so close this only when that value is no longer used.
 */
public final class RawMessage implements AutoCloseable {
  /** Why a message was not parsed. */
  public enum Fault {
    TOO_LONG,
    TOO_MANY_VALUES,
    NO_MEMORY,
    MALFORMED
  }

  static final int KEPT_BYTES = 1024;

  private static final int MAX_SEARCHED_BYTES = 64 << 10;

  /** The TypeScript SDK puts the id last. */
  private static final Pattern LAST_ID =
      Pattern.compile("[{,]\\s*\"id\"\\s*:\\s*(\"[^\"\\\\]*\"|-?\\d+)\\s*}\\s*$");

  private final Reservation memory;
  private final Duration wait;
  private final int size;
  private byte[] head;
  private byte[] tail;
  private @Nullable Fault fault;
  private @Nullable JsonNode parsedId;

  private RawMessage(byte[] head, byte[] tail, int size, Reservation memory, Duration wait) {
    this.head = head;
    this.tail = tail;
    this.size = size;
    this.memory = memory;
    this.wait = wait;
  }

  static RawMessage whole(byte[] bytes, Reservation memory, Duration wait) {
    return new RawMessage(bytes, bytes, bytes.length, memory, wait);
  }

  static RawMessage refused(byte[] head, byte[] tail, Fault fault, int limit, MemoryBudget budget) {
    RawMessage raw = new RawMessage(head, tail, limit, budget.open(), Duration.ZERO);
    raw.fault = fault;
    return raw;
  }

  /** Returns what is wrong with the message, as far as that is known before or after parsing. */
  public @Nullable Fault fault() {
    return fault;
  }

  public int size() {
    return size;
  }

  public Reservation memory() {
    return memory;
  }

  /** Returns the first bytes, for a log. */
  public String start() {
    return new String(head, 0, Math.min(head.length, KEPT_BYTES), UTF_8);
  }

  /** Returns the value, or throws {@link RpcException}. Call it once. */
  public JsonNode parse(long maxValues) {
    JsonSize needs = JsonSize.of(head);
    if (fault == null && needs.values() > maxValues) {
      fault = Fault.TOO_MANY_VALUES;
    } else if (fault == null && !reserve(needs.treeBytes() + needs.parserBytes())) {
      fault = Fault.NO_MEMORY;
    }
    if (fault != null) {
      throw refusal(fault, maxValues);
    }
    try {
      JsonNode value = Json.parse(head);
      parsedId = RpcMessage.idOf(value);
      head = Arrays.copyOf(head, Math.min(head.length, KEPT_BYTES));
      tail = head;
      memory.add(needs.treeBytes() - memory.bytes());
      return value;
    } catch (IOException e) {
      fault = Fault.MALFORMED;
      throw refusal(fault, maxValues);
    }
  }

  private boolean reserve(long bytes) {
    if (size <= KEPT_BYTES) {
      memory.add(bytes);
      return true;
    }
    return memory.tryGrow(bytes, wait);
  }

  private RpcException refusal(Fault cause, long maxValues) {
    return switch (cause) {
      case TOO_LONG ->
          new RpcException(
              RpcException.INVALID_REQUEST, "The message is longer than " + size + " bytes");
      case TOO_MANY_VALUES ->
          new RpcException(
              RpcException.INVALID_REQUEST,
              "The message has more than " + maxValues + " JSON values");
      case NO_MEMORY -> RpcException.noMemory(memory.budget());
      case MALFORMED ->
          new RpcException(
              RpcException.PARSE_ERROR,
              "The message is not JSON in UTF-8, or is nested too deeply");
    };
  }

  @Override
  public void close() {
    memory.close();
  }

  /**
   * Finds the id of a message that cannot be parsed, so that the request with that id can fail at
   * once.
   */
  public JsonNode recoverId() {
    if (parsedId != null) {
      return parsedId;
    }
    // The parser caches keys, and there may be no memory for all of them, so only the start is
    // searched.
    byte[] start = Arrays.copyOf(head, Math.min(head.length, MAX_SEARCHED_BYTES));
    try (JsonParser tokens = Json.tokens(start)) {
      if (tokens.nextToken() == JsonToken.START_OBJECT) {
        for (String name; (name = tokens.nextFieldName()) != null; tokens.skipChildren()) {
          if (tokens.nextToken().isScalarValue() && name.equals("id")) {
            JsonNode id = Json.current(tokens);
            // A number may have been truncated, unless more text follows it.
            boolean whole = tokens.currentLocation().getByteOffset() < start.length;
            return whole ? RpcMessage.idOf(Json.object().set("id", id)) : NullNode.getInstance();
          }
        }
      }
    } catch (IOException | NumberFormatException brokenBeforeTheId) {
      return lastId();
    }
    return NullNode.getInstance();
  }

  private JsonNode lastId() {
    int from = Math.max(0, tail.length - KEPT_BYTES);
    Matcher id = LAST_ID.matcher(new String(tail, from, tail.length - from, UTF_8));
    try {
      return id.find() ? Json.parse(id.group(1).getBytes(UTF_8)) : NullNode.getInstance();
    } catch (IOException e) {
      return NullNode.getInstance();
    }
  }
}
