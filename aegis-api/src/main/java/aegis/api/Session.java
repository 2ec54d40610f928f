package aegis.api;

import aegis.api.mint.MintedSession;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;

/**
 * A running tool with live streams. It outlives the thread that opened it.
 *
 * <p>The streams are bounded: a tool that writes more than is read waits, so read both {@link
 * #stdout} and {@link #stderr}. Closing either gives the tool a broken pipe. Once the session is
 * severed, unread output is dropped and both streams are at their end.
 */
public sealed interface Session extends AutoCloseable permits MintedSession {
  /** Returns the tool's input, unbuffered. Closing it gives the tool end of file. */
  OutputStream stdin();

  /** Returns the tool's standard output. */
  InputStream stdout();

  /** Returns the tool's standard error. */
  InputStream stderr();

  /** Returns the label of every byte that the session returns. */
  Label label();

  /**
   * Sends the tool a signal, by its Linux number. Where the sandbox has no signals, this kills it.
   *
   * @throws IllegalArgumentException unless the number is from 1 to 64
   */
  void signal(int number);

  /** Waits for the session to end. The outcome holds no output; the streams carried it. */
  Outcome await() throws InterruptedException;

  /** Waits at most this long for the session to end, and returns empty if it has not. */
  Optional<Outcome> await(Duration timeout) throws InterruptedException;

  /** Kills the sandbox and waits for it to die. A session that was still running is severed. */
  void kill();

  /** Kills the sandbox. */
  @Override
  default void close() {
    kill();
  }
}
