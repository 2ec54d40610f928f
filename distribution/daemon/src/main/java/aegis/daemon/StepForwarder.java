package aegis.daemon;

import aegis.daemon.control.ControlConnection;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import aegis.workspace.RunningStep;
import aegis.workspace.StepResult;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Connects a step to a client of the control socket. If the client goes, the step is killed. */
final class StepForwarder {
  private final RunningStep step;
  private final ControlConnection client;

  /**
   * The client waits for INPUT_TAKEN, so the thread that reads its signals never waits for the
   * step.
   */
  private final BlockingQueue<byte[]> input = new LinkedBlockingQueue<>(RemoteStep.MAX_UNTAKEN + 2);

  StepForwarder(RunningStep step, ControlConnection client) {
    this.step = step;
    this.client = client;
  }

  /** Returns when the step has ended, and its output has been sent. */
  StepResult forward() throws InterruptedException {
    try (step) {
      ControlServer.start(this::receive);
      ControlServer.start(this::writeInput);
      Thread errors = ControlServer.start(() -> copy(step.stderr(), ControlFrame.Type.STDERR));
      copy(step.stdout(), ControlFrame.Type.STDOUT);
      errors.join();
      return step.await();
    } finally {
      input.clear();
      input.add(new byte[0]);
    }
  }

  private void receive() {
    try (step) {
      while (true) {
        ControlFrame frame = client.receive();
        if (frame.type() == ControlFrame.Type.INPUT) {
          input.add(frame.payload());
        } else {
          control(frame.json());
        }
      }
    } catch (IOException | IllegalArgumentException | IllegalStateException goneOrMalformed) {
      // The step has been killed.
    }
  }

  private void control(JsonNode order) throws IOException {
    if (order.has("signal")) {
      step.signal(order.path("signal").asInt());
    } else if (order.has("rows")) {
      step.resize(order.path("rows").asInt(), order.path("columns").asInt());
    } else if (order.has("close")) {
      InputStream stream =
          order.path("close").asText().equals(ControlFrame.Type.STDOUT.name())
              ? step.stdout()
              : step.stderr();
      ControlServer.start(() -> closeQuietly(stream));
    } else {
      step.kill();
    }
  }

  private static void closeQuietly(InputStream stream) {
    try {
      stream.close();
    } catch (IOException ended) {
      // The step has no reader either way.
    }
  }

  private void writeInput() {
    try (OutputStream stdin = step.stdin()) {
      for (byte[] chunk = input.take(); chunk.length > 0; chunk = input.take()) {
        stdin.write(chunk);
        client.send(new ControlFrame(ControlFrame.Type.INPUT_TAKEN, new byte[0]));
      }
    } catch (IOException | InterruptedException notRead) {
      // The client gets no more room, and so stops sending.
    }
  }

  private void copy(InputStream output, ControlFrame.Type type) {
    byte[] chunk = new byte[64 << 10];
    try (output) {
      for (int count; (count = output.read(chunk)) >= 0; ) {
        client.send(new ControlFrame(type, Arrays.copyOf(chunk, count)));
      }
    } catch (IOException clientHasGone) {
      step.kill();
    }
  }
}
