package aegis.mcp.client;

import aegis.mcp.wire.Payload;
import aegis.mcp.wire.RpcMessage;
import org.jspecify.annotations.Nullable;

/**
 * The way back to a client, for all that comes of one message. Any thread may use it, and no method
 * waits for the client.
 */
public interface ReplyChannel {
  /** Sends a notification or a request. */
  void send(RpcMessage message);

  /**
   * Ends the matter, and takes over the payload.
   *
   * @param response a response or a batch of them, or null if none is due
   * @param errorCode the code of a single response that is an error, or else 0
   */
  void finish(@Nullable Payload response, int errorCode);
}
