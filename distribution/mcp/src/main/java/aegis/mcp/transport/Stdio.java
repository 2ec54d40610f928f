package aegis.mcp.transport;

import aegis.mcp.client.Outlet;
import aegis.mcp.dialogue.Dialogue;
import aegis.mcp.dialogue.Dialogues;
import aegis.mcp.wire.Frame;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Lines;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One client on a pair of streams, a message to a line. It is one conversation. */
public final class Stdio implements Outlet {
  /** For a script that pipes its requests in, and waits for the answers. */
  private static final Duration AFTER_THE_END = Duration.ofSeconds(10);

  private final OutputStream out;

  private Stdio(OutputStream out) {
    this.out = out;
  }

  /** Serves until the input ends. */
  public static void serve(Dialogues dialogues, InputStream in, OutputStream out)
      throws IOException {
    Stdio stdio = new Stdio(out);
    Dialogue dialogue = dialogues.open("stdio", stdio::send);
    Lines lines = new Lines(in, Protocol.MOST_BYTES);
    for (Frame line; (line = lines.next()) != null; ) {
      JsonNode value;
      try {
        value = line.parse();
      } catch (RpcException e) {
        stdio.send(e.toResponse(line.salvageId()));
        continue;
      }
      dialogue.receive(value, stdio);
    }
    dialogue.drain(AFTER_THE_END);
  }

  @Override
  public void send(Message message) {
    finish(message.tree());
  }

  @Override
  public void finish(@Nullable JsonNode response) {
    if (response != null) {
      write(Json.line(response));
    }
  }

  private synchronized void write(byte[] line) {
    // An interrupt that is meant to cancel a call would close the stream for good.
    boolean interrupted = Thread.interrupted();
    try {
      out.write(line);
      out.flush();
    } catch (IOException gone) {
      // The client has left, and the end of its input follows.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
