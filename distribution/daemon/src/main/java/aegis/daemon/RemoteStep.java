package aegis.daemon;

import aegis.daemon.control.ControlClient;
import aegis.daemon.control.ControlFrame;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * A step that runs in the process that holds its workspace. {@link StepForwarder} is the other end.
 */
public final class RemoteStep implements StepLink {
  static final int MAX_UNTAKEN = 4;

  private static final int CHUNK_BYTES = 32 << 10;

  private final ControlClient holder;
  private final Semaphore room = new Semaphore(MAX_UNTAKEN);

  /** Sends a {@code workspace exec} request. */
  public RemoteStep(ControlClient holder, ObjectNode request) {
    this.holder = holder;
    holder.send(request);
  }

  @Override
  public OutputStream stdin() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int at = offset; at < offset + length; at += CHUNK_BYTES) {
          room.acquireUninterruptibly();
          holder
              .connection()
              .send(
                  new ControlFrame(
                      ControlFrame.Type.INPUT,
                      Arrays.copyOfRange(bytes, at, Math.min(at + CHUNK_BYTES, offset + length))));
        }
      }

      @Override
      public void close() throws IOException {
        holder.connection().send(new ControlFrame(ControlFrame.Type.INPUT, new byte[0]));
      }
    };
  }

  @Override
  public void signal(int number) {
    control(ControlFrame.object().put("signal", number));
  }

  @Override
  public void resize(int rows, int columns) {
    control(ControlFrame.object().put("rows", rows).put("columns", columns));
  }

  @Override
  public void kill() {
    control(ControlFrame.object().put("kill", true));
  }

  private void control(ObjectNode order) {
    try {
      holder.connection().send(ControlFrame.of(ControlFrame.Type.CONTROL, order));
    } catch (IOException ended) {
      // The thread that waits finds that too.
    }
  }

  @Override
  public Summary await(OutputStream stdout, OutputStream stderr) throws IOException {
    Map<ControlFrame.Type, OutputStream> targets =
        new HashMap<>(Map.of(ControlFrame.Type.STDOUT, stdout, ControlFrame.Type.STDERR, stderr));
    JsonNode result =
        holder.await(
            frame -> {
              OutputStream target = targets.get(frame.type());
              if (frame.type() == ControlFrame.Type.INPUT_TAKEN) {
                room.release();
              } else if (target != null) {
                try {
                  target.write(frame.payload());
                } catch (IOException brokenPipe) {
                  targets.remove(frame.type());
                  control(ControlFrame.object().put("close", frame.type().name()));
                }
              }
            });
    return new Summary(
        result.path("status").asInt(),
        result.path("completed").asBoolean(),
        result.path("message").asText(),
        result.path("notes").valueStream().map(JsonNode::asText).toList());
  }
}
