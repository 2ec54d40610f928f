package aegis.cli.relay;

import aegis.daemon.StepLink;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Connects a step to this process's streams, signals and terminal. */
public final class StepRelay {
  /**
   * How a relayed step ended.
   *
   * @param signal the first termination signal that this process received, or 0
   * @param streamError why some input or output was lost, if any was
   */
  public record Result(StepLink.Summary summary, int signal, Optional<String> streamError) {}

  private static final int SIGNAL_BASE = 128;

  /** In raw mode Ctrl-C belongs to the tool, so Ctrl-] three times in a row ends the step. */
  private static final byte ESCAPE_KEY = 0x1d;

  private static final int ESCAPE_PRESSES = 3;

  private final StepLink step;
  private final AtomicInteger signal = new AtomicInteger();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable String streamError;

  private StepRelay(StepLink step) {
    this.step = step;
  }

  /** Returns when the step has ended, and the terminal is as it was. */
  public static Result run(
      StepLink step, boolean hasTerminal, OutputStream stdout, OutputStream stderr)
      throws IOException, InterruptedException {
    StepRelay relay = new StepRelay(step);
    TerminationSignals.onTermination(relay::onSignal);
    try (StandardInput stdin = new StandardInput();
        UserTerminal terminal = hasTerminal ? UserTerminal.makeRaw().orElse(null) : null) {
      if (terminal != null) {
        TerminationSignals.onResize(relay::resize);
        DaemonThreads.start("resize", relay::resize);
      }
      DaemonThreads.start("stdin", () -> relay.copyInput(stdin, terminal != null));
      StepLink.Summary summary =
          step.await(relay.checked("stdout", stdout), relay.checked("stderr", stderr));
      if (terminal != null && summary.isCompleted() && summary.status() < SIGNAL_BASE) {
        terminal.toolExited();
      }
      return new Result(summary, relay.signal.get(), Optional.ofNullable(relay.streamError));
    } finally {
      relay.ended.countDown();
      step.kill();
    }
  }

  private synchronized void resize() {
    UserTerminal.Size size = UserTerminal.size();
    step.resize(size.rows(), size.columns());
  }

  private OutputStream checked(String name, OutputStream target) {
    return new FilterOutputStream(target) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
          out.write(bytes, offset, length);
        } catch (IOException e) {
          StandardOutput.describeFailure(name, e).ifPresent(message -> streamError = message);
          throw e;
        }
      }
    };
  }

  private void copyInput(StandardInput source, boolean isRaw) {
    ByteBuffer chunk = ByteBuffer.allocate(StandardInput.CHUNK_BYTES);
    int presses = 0;
    try (OutputStream stdin = step.stdin()) {
      while (source.read(chunk.clear())) {
        for (int index = 0; isRaw && index < chunk.position(); index++) {
          presses = chunk.get(index) == ESCAPE_KEY ? presses + 1 : 0;
          if (presses == ESCAPE_PRESSES) {
            step.kill();
          }
        }
        stdin.write(chunk.array(), 0, chunk.position());
      }
      source
          .error()
          .ifPresent(error -> streamError = error + ", so the step's input was cut short");
    } catch (IOException ignored) {
      // A step need not read its input.
    }
  }

  /** Runs on a new thread for each signal. A second signal ends the grace period early. */
  private void onSignal(int number) {
    try {
      if (signal.compareAndSet(0, number)) {
        step.signal(number);
        if (ended.await(TerminationSignals.GRACE_PERIOD.toMillis(), TimeUnit.MILLISECONDS)) {
          return;
        }
      }
      step.kill();
      // Only a reader that has stalled keeps this process from ending by then.
      if (!ended.await(2 * TerminationSignals.GRACE_PERIOD.toMillis(), TimeUnit.MILLISECONDS)) {
        System.exit(SIGNAL_BASE + signal.get());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
