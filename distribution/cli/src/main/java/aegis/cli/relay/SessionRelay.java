package aegis.cli.relay;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs a tool in a session. While the tool runs, it receives the command's stdin and termination
 * signals, and its output is forwarded.
 */
public final class SessionRelay {
  private final StandardStreams streams;
  private final Grant grant;
  private final OutputForwarder output;
  private final AtomicInteger signal = new AtomicInteger();
  private volatile @Nullable Session session;
  private volatile @Nullable String inputError;

  private SessionRelay(StandardStreams streams, Grant grant, OutputForwarder output) {
    this.streams = streams;
    this.grant = grant;
    this.output = output;
  }

  /** Returns when the tool has ended and its output is written, or a few seconds after a signal. */
  public static RelayResult run(
      Grant grant, Request request, OutputStream stdout, OutputStream stderr)
      throws InterruptedException, IOException {
    return run(StandardStreams.own(), grant, request, stdout, stderr);
  }

  /** As the other {@code run}, with the input and the signals of {@code streams}. */
  public static RelayResult run(
      StandardStreams streams,
      Grant grant,
      Request request,
      OutputStream stdout,
      OutputStream stderr)
      throws InterruptedException, IOException {
    try (StandardInput stdin = streams.openInput()) {
      return new SessionRelay(streams, grant, new OutputForwarder(stdout, stderr))
          .relay(request, stdin);
    }
  }

  /** As {@link #run}, but the tool's input is empty, and this process's stdin stays open. */
  public static RelayResult runWithoutInput(
      Grant grant, Request request, OutputStream stdout, OutputStream stderr)
      throws InterruptedException, IOException {
    return new SessionRelay(StandardStreams.own(), grant, new OutputForwarder(stdout, stderr))
        .relay(request, null);
  }

  private RelayResult relay(Request request, @Nullable StandardInput stdin)
      throws InterruptedException, IOException {
    streams.onTermination(this::onSignal);
    try (Session opened = grant.capability().open(request)) {
      session = opened;
      if (stdin == null) {
        opened.stdin().close();
      } else {
        DaemonThreads.start("stdin", () -> copyInput(stdin, opened.stdin()));
      }
      output.start(opened.stdout(), opened.stderr());
      Outcome outcome = opened.await();
      output.await();
      int number = signal.get();
      return new RelayResult(
          outcome,
          number == 0 ? OptionalInt.empty() : OptionalInt.of(number),
          output.error().or(() -> Optional.ofNullable(inputError)));
    }
  }

  private void copyInput(StandardInput source, OutputStream tool) {
    ByteBuffer chunk = ByteBuffer.allocate(StandardInput.CHUNK_BYTES);
    try (tool) {
      while (source.read(chunk.clear())) {
        tool.write(chunk.array(), 0, chunk.position());
      }
      source.error().ifPresent(error -> inputError = error + ", so the tool's input was cut short");
    } catch (IOException ignored) {
      // A tool need not read its input.
    }
  }

  /** Runs on a new thread for each signal. A second signal ends the grace period early. */
  private void onSignal(int number) {
    Session running = session;
    try {
      if (signal.compareAndSet(0, number) && running != null) {
        DaemonThreads.start("signal", () -> running.signal(number));
        if (running.await(TerminationSignals.GRACE_PERIOD).isPresent()
            && output.await(TerminationSignals.GRACE_PERIOD)) {
          return;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (OutOfMemoryError noThread) {
      // No thread can be started to forward the signal, so the tool is killed at once.
    }
    grant.revoke();
    output.abandon();
  }
}
