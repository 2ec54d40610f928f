package aegis.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RawMessageBuilder;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;

/** Reads the JSON text of a call's arguments, under the limits of a client's message. */
final class ToolArguments {
  private ToolArguments() {}

  /** Models send no text at all for a tool without parameters. */
  static RawMessage read(String arguments, MemoryBudget budget) {
    byte[] bytes = (arguments.isBlank() ? "{}" : arguments).getBytes(UTF_8);
    try (RawMessageBuilder text =
        new RawMessageBuilder(Protocol.MAX_BYTES, budget, Duration.ZERO)) {
      text.append(bytes, 0, bytes.length);
      return text.build();
    }
  }

  /** Returns an object or a JSON null, or throws {@link RpcException} with words for the model. */
  static JsonNode parse(RawMessage text) {
    JsonNode arguments;
    try {
      arguments = text.parse(Protocol.MAX_VALUES);
    } catch (RpcException e) {
      throw RpcException.invalidParams("The arguments cannot be read. " + e.getMessage());
    }
    if (!arguments.isObject() && !arguments.isNull()) {
      throw RpcException.invalidParams("The arguments must be an object");
    }
    return arguments;
  }
}
