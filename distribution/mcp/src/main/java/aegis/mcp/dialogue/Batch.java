package aegis.mcp.dialogue;

import aegis.mcp.client.Outlet;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Message;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import org.jspecify.annotations.Nullable;

/** Collects the responses to a batch, which go back as one. */
final class Batch implements Outlet {
  private final Outlet outlet;
  private final ArrayNode responses = Json.array();
  private int open;

  Batch(int size, Outlet outlet) {
    this.outlet = outlet;
    open = size;
  }

  @Override
  public void send(Message message) {
    outlet.send(message);
  }

  @Override
  public synchronized void finish(@Nullable JsonNode response) {
    if (response != null) {
      responses.add(response);
    }
    if (--open == 0) {
      outlet.finish(responses.isEmpty() ? null : responses);
    }
  }
}
