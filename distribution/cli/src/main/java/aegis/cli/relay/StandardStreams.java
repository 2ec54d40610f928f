package aegis.cli.relay;

import aegis.daemon.call.ClientProcess;
import java.io.OutputStream;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * The streams and signals of the command that the user ran: this process, or the daemon's client.
 */
public final class StandardStreams {
  private final Supplier<StandardInput> in;
  private final OutputStream out;
  private final OutputStream err;
  private final Consumer<IntConsumer> signals;

  private StandardStreams(
      Supplier<StandardInput> in,
      OutputStream out,
      OutputStream err,
      Consumer<IntConsumer> signals) {
    this.in = in;
    this.out = out;
    this.err = err;
    this.signals = signals;
  }

  public static StandardStreams own() {
    return new StandardStreams(
        StandardInput::new,
        StandardOutput.out(),
        StandardOutput.err(),
        TerminationSignals::onTermination);
  }

  /** Sets {@code inLine} while a line of the client's stderr is unfinished. */
  public static StandardStreams of(ClientProcess client, boolean joined, AtomicBoolean inLine) {
    return new StandardStreams(
        () -> new StandardInput(client.stdin()),
        new StandardOutput(client.stdout(), joined ? inLine : new AtomicBoolean()),
        new StandardOutput(client.stderr(), inLine),
        client::onSignal);
  }

  StandardInput openInput() {
    return in.get();
  }

  public OutputStream out() {
    return out;
  }

  public OutputStream err() {
    return err;
  }

  void onTermination(IntConsumer listener) {
    signals.accept(listener);
  }
}
