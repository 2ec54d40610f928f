package aegis.mcp.session;

import aegis.mcp.client.ReplyChannel;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.RpcMessage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the responses to a batch, which go back as one. */
final class BatchReply implements ReplyChannel {
  private final ReplyChannel replyChannel;
  private final MemoryBudget budget;
  private final List<Payload> responses = new ArrayList<>();
  private int open;

  BatchReply(int size, ReplyChannel replyChannel, MemoryBudget budget) {
    this.budget = budget;
    this.replyChannel = replyChannel;
    open = size;
  }

  @Override
  public void send(RpcMessage message) {
    replyChannel.send(message);
  }

  @Override
  public synchronized void finish(@Nullable Payload response, int errorCode) {
    if (response != null) {
      responses.add(response);
    }
    if (--open == 0) {
      replyChannel.finish(responses.isEmpty() ? null : Payload.array(responses, budget), 0);
    }
  }
}
