package aegis.mcp.wire;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;

/** A request that is to be answered with a JSON-RPC error. The agent reads the message. */
public final class RpcException extends RuntimeException {
  public static final int PARSE_ERROR = -32700;
  public static final int INVALID_REQUEST = -32600;
  public static final int METHOD_NOT_FOUND = -32601;
  public static final int INVALID_PARAMS = -32602;
  public static final int INTERNAL_ERROR = -32603;
  public static final int HEADER_MISMATCH = -32020;
  public static final int MISSING_CAPABILITY = -32021;
  public static final int UNSUPPORTED_VERSION = -32022;

  /** This code and the next exist only in the legacy era. */
  public static final int RESOURCE_NOT_FOUND = -32002;

  public static final int URL_ELICITATION_REQUIRED = -32042;

  /** Aegis's own code, outside the ranges that JSON-RPC and MCP reserve. */
  public static final int REFUSED = -31001;

  private static final long serialVersionUID = 1L;

  private final ObjectNode error;
  private boolean reported;

  public RpcException(int code, String message) {
    super(message, null, false, false);
    error = Json.object().put("code", code).put("message", message);
  }

  public static RpcException invalidParams(String message) {
    return new RpcException(INVALID_PARAMS, message);
  }

  public static RpcException failed(String message) {
    return new RpcException(INTERNAL_ERROR, message);
  }

  public static RpcException refused(String message) {
    return new RpcException(REFUSED, "Refused: " + message);
  }

  /** Returns the error for a message that does not fit in the memory budget. */
  public static RpcException noMemory(MemoryBudget budget) {
    return refused(
        "there is no room for this message within %s. Try again, or with less data"
            .formatted(budget));
  }

  /** Grows a reservation without waiting, or throws {@link #noMemory}. */
  public static void reserve(Reservation memory, long bytes) {
    if (!memory.tryGrow(bytes, Duration.ZERO)) {
      throw noMemory(memory.budget());
    }
  }

  /** Marks this error as already reported to the operator, and returns it. */
  public RpcException reported() {
    reported = true;
    return this;
  }

  public int code() {
    return error.path("code").asInt();
  }

  public boolean isReported() {
    return reported;
  }

  public RpcException with(ObjectNode data) {
    error.set("data", data);
    return this;
  }

  @Override
  public String getMessage() {
    return error.path("message").asText();
  }

  /** Returns the response. Its id is null if the request's could not be read. */
  public RpcMessage toResponse(JsonNode id) {
    return RpcMessage.error(id, error.deepCopy());
  }
}
