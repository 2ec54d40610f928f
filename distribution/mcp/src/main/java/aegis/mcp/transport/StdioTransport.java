package aegis.mcp.transport;

import aegis.mcp.client.ReplyChannel;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import aegis.mcp.wire.LineReader;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.SendQueue;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One client on a pair of streams, a message to a line. It is one conversation. Another thread
 * writes, so that a cancellation is read although the client is not reading.
 */
public final class StdioTransport implements ReplyChannel {
  /** For a script that pipes its requests in, and waits for the answers. */
  private static final Duration AFTER_THE_END = Duration.ofSeconds(10);

  private static final int MAX_UNREAD_RESPONSES = 4096;

  private final GatewayContext context;
  private final ResponseQueue mailbox;

  private StdioTransport(GatewayContext context) {
    this.context = context;
    mailbox = new ResponseQueue(context, false);
  }

  /** Serves until the input ends, or until the client is cut off for not reading. */
  public static void serve(McpSessions dialogues, InputStream in, OutputStream out)
      throws IOException {
    StdioTransport stdio = new StdioTransport(dialogues.context());
    dialogues.context().threads().execute(() -> stdio.write(out));
    try (ResponseQueue mailbox = stdio.mailbox) {
      boolean reads;
      try (McpSession dialogue = dialogues.open("stdio", stdio::send)) {
        reads = stdio.read(in, dialogue);
        if (reads) {
          dialogue.drain(AFTER_THE_END);
        }
      }
      if (!reads
          || !mailbox
              .queue()
              .awaitWhileReading(queue -> queue.count() == 0, ResponseQueue.MAX_STALL)) {
        stdio.reportCutOff();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void reportCutOff() {
    context
        .notices()
        .report(
            "cut off the client, which read nothing for %d s with %d messages unread"
                .formatted(ResponseQueue.MAX_STALL.toSeconds(), mailbox.queue().count()));
  }

  /** Returns true at the end of the input, and false if the client is to be cut off. */
  private boolean read(InputStream in, McpSession dialogue)
      throws IOException, InterruptedException {
    // Waiting for memory would hold up the cancellations that follow.
    LineReader lines = new LineReader(in, Protocol.MOST_BYTES, context.memory(), Duration.ZERO);
    for (RawMessage line; (line = lines.next()) != null; ) {
      take(line, dialogue);
      if (!mailbox
          .queue()
          .awaitWhileReading(
              queue -> queue.requiredCount() < MAX_UNREAD_RESPONSES, ResponseQueue.MAX_STALL)) {
        return false;
      }
    }
    return true;
  }

  private void take(RawMessage line, McpSession dialogue) {
    try (line) {
      dialogue.receive(line.parse(Protocol.MAX_VALUES), line.memory(), this);
    } catch (RpcException e) {
      context.notices().refusedClient(e);
      finish(Payload.ofShort(e.toResponse(line.salvageId()), context.memory()), e.code());
    }
  }

  private void write(OutputStream out) {
    try (SendQueue queue = mailbox.queue()) {
      while (!queue.isClosed()) {
        Payload message = queue.poll(Duration.ofMinutes(1));
        if (message != null) {
          queue.write(message.endLine(), out);
          out.flush();
        }
      }
    } catch (IOException | InterruptedException gone) {
      // The client has left, and the end of its input follows.
    }
  }

  @Override
  public void send(RpcMessage message) {
    mailbox.send(message);
  }

  @Override
  public void finish(@Nullable Payload response, int errorCode) {
    if (response != null) {
      mailbox.queue().add(response);
    }
  }
}
