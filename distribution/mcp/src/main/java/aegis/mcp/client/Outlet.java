package aegis.mcp.client;

import aegis.mcp.wire.Message;
import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/** The way back to a client, for all that comes of one message. Any thread may use it. */
public interface Outlet {
  /** Sends a notification or a request. */
  void send(Message message);

  /** Ends the matter: with a response or a batch of them, or with null if none is due. */
  void finish(@Nullable JsonNode response);
}
