package aegis.cli.relay;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.ConfigException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Runs a tool on a rung that has no sessions. It reads all of stdin, makes a one-shot call, and
 * then writes the output. Such a call cannot be sent a signal, so a signal kills the tool.
 */
public final class OneShotRelay {
  /** The most input that is accepted. All of it is held in memory. */
  public static final int MAX_INPUT_MIB = 64;

  private final Grant grant;
  private final StandardInput stdin;
  private final OutputForwarder output;
  private final AtomicInteger signal = new AtomicInteger();

  private OneShotRelay(Grant grant, StandardInput stdin, OutputForwarder output) {
    this.grant = grant;
    this.stdin = stdin;
    this.output = output;
  }

  /**
   * Returns when the tool has ended and its output is written, or a few seconds after a signal.
   *
   * @param request supplies the arguments; the input is this process's stdin
   * @param notices receives the message for a user whose terminal is about to be read
   * @throws ConfigException if stdin is too large or cannot be read; the tool has then not run
   */
  public static RelayResult run(
      Grant grant,
      Request request,
      OutputStream stdout,
      OutputStream stderr,
      Consumer<String> notices)
      throws InterruptedException, IOException {
    try (StandardInput stdin = new StandardInput()) {
      OneShotRelay relay = new OneShotRelay(grant, stdin, new OutputForwarder(stdout, stderr));
      TerminationSignals.onTermination(relay::onSignal);
      if (StandardInput.isTerminal()) {
        notices.accept(
            "this rung has no sessions, so the tool starts when its input ends. Type the input and"
                + " press Ctrl-D, or run the command with </dev/null");
      }
      return relay.call(request.arguments());
    }
  }

  private RelayResult call(Map<String, String> arguments) throws InterruptedException {
    Request request = Request.of(readInput());
    for (Map.Entry<String, String> argument : arguments.entrySet()) {
      request = request.withArgument(argument.getKey(), argument.getValue());
    }
    Outcome outcome = grant.capability().invoke(request);
    output.start(
        new ByteArrayInputStream(outcome.stdout()), new ByteArrayInputStream(outcome.stderr()));
    output.await();
    int number = signal.get();
    return new RelayResult(
        outcome, number == 0 ? OptionalInt.empty() : OptionalInt.of(number), output.error());
  }

  private byte[] readInput() {
    ByteArrayOutputStream input = new ByteArrayOutputStream();
    ByteBuffer chunk = ByteBuffer.allocate(StandardInput.CHUNK_BYTES);
    while (stdin.read(chunk.clear())) {
      if (input.size() + chunk.position() > MAX_INPUT_MIB << 20) {
        throw new ConfigException(
            "stdin is larger than "
                + MAX_INPUT_MIB
                + "MiB, the limit on a rung that has no sessions. Grant the input as a file, or"
                + " choose another rung");
      }
      input.write(chunk.array(), 0, chunk.position());
    }
    if (stdin.error().isPresent()) {
      throw new ConfigException(stdin.error().get() + ", so the tool was not started");
    }
    return input.toByteArray();
  }

  /** Runs on a new thread for each signal. A second signal ends the wait for output early. */
  private void onSignal(int number) {
    boolean first = signal.compareAndSet(0, number);
    // Revoke before closing stdin, so that the tool never starts on a part of its input.
    grant.revoke();
    try {
      stdin.close();
      if (first) {
        output.await(TerminationSignals.GRACE_PERIOD);
      }
    } catch (IOException ignored) {
      // The channel counts as closed even so, and its reader has been woken.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    output.abandon();
  }
}
