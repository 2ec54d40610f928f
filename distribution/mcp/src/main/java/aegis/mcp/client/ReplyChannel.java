package aegis.mcp.client;

import aegis.mcp.wire.Payload;
import aegis.mcp.wire.RpcMessage;
import org.jspecify.annotations.Nullable;

/**
 * Carries to a client everything that results from one of its messages. It is safe for concurrent
 * use, and no method waits for the client.
 */
public interface ReplyChannel {
  /** Sends a notification or a request. */
  void send(RpcMessage message);

  /**
   * Sends the final reply, and takes ownership of the payload.
   *
   * @param response a response or a batch of them, or null if none is due
   * @param errorCode the code of a single response that is an error, or else 0
   */
  void finish(@Nullable Payload response, int errorCode);
}
