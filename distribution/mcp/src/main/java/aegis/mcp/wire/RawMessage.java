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
 * The bytes of one message; of one that was refused, only the first and the last. Its reservation
 * covers the parsed value too, so close it when done with that.
 */
public final class RawMessage implements AutoCloseable {
  /** Why a message was not parsed. */
  public enum Fault {
    TOO_LONG,
    TOO_MANY_VALUES,
    NO_MEMORY,
    MALFORMED
  }

  static final int KEPT = 1024;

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
    RawMessage frame = new RawMessage(head, tail, limit, budget.open(), Duration.ZERO);
    frame.fault = fault;
    return frame;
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
    return new String(head, 0, Math.min(head.length, KEPT), UTF_8);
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
      head = Arrays.copyOf(head, Math.min(head.length, KEPT));
      tail = head;
      memory.add(needs.treeBytes() - memory.bytes());
      return value;
    } catch (IOException e) {
      fault = Fault.MALFORMED;
      throw refusal(fault, maxValues);
    }
  }

  private boolean reserve(long bytes) {
    if (size <= KEPT) {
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

  /** Finds the id of a message that cannot be parsed, so that its asker need not wait in vain. */
  public JsonNode salvageId() {
    if (parsedId != null) {
      return parsedId;
    }
    // The parser keeps the keys that it meets, and there may be no room for all of them.
    byte[] start = Arrays.copyOf(head, Math.min(head.length, MAX_SEARCHED_BYTES));
    try (JsonParser tokens = Json.tokens(start)) {
      if (tokens.nextToken() == JsonToken.START_OBJECT) {
        for (String name; (name = tokens.nextFieldName()) != null; tokens.skipChildren()) {
          if (tokens.nextToken().isScalarValue() && name.equals("id")) {
            JsonNode id = Json.current(tokens);
            // Only what follows shows that a number was not cut short.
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
    int from = Math.max(0, tail.length - KEPT);
    Matcher id = LAST_ID.matcher(new String(tail, from, tail.length - from, UTF_8));
    try {
      return id.find() ? Json.parse(id.group(1).getBytes(UTF_8)) : NullNode.getInstance();
    } catch (IOException e) {
      return NullNode.getInstance();
    }
  }
}
