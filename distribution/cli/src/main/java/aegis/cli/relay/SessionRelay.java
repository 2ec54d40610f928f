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
 * Runs a tool in a session. While the tool runs, it receives this process's stdin and termination
 * signals, and its output is forwarded.
 */
public final class SessionRelay {
  private final Grant grant;
  private final OutputForwarder output;
  private final AtomicInteger signal = new AtomicInteger();
  private volatile @Nullable Session session;
  private volatile @Nullable String inputError;

  private SessionRelay(Grant grant, OutputForwarder output) {
    this.grant = grant;
    this.output = output;
  }

  /** Returns when the tool has ended and its output is written, or a few seconds after a signal. */
  public static RelayResult run(
      Grant grant, Request request, OutputStream stdout, OutputStream stderr)
      throws InterruptedException, IOException {
    SessionRelay relay = new SessionRelay(grant, new OutputForwarder(stdout, stderr));
    TerminationSignals.onTermination(relay::onSignal);
    try (Session session = grant.capability().open(request);
        StandardInput stdin = new StandardInput()) {
      relay.session = session;
      DaemonThreads.start("stdin", () -> relay.copyInput(stdin, session.stdin()));
      relay.output.start(session.stdout(), session.stderr());
      Outcome outcome = session.await();
      relay.output.await();
      int signal = relay.signal.get();
      return new RelayResult(
          outcome,
          signal == 0 ? OptionalInt.empty() : OptionalInt.of(signal),
          relay.output.error().or(() -> Optional.ofNullable(relay.inputError)));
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
