package aegis.spi;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;

/**
 * A started tool. The host uses each stream from a thread of its own, so they may block, but none
 * may hold up another or buffer without bound.
 */
public interface Running {
  /** Returns the tool's input. Writing fails once the tool has closed it or died. */
  OutputStream stdin();

  /**
   * Returns the tool's output, which ends when the sandbox has died and all is read. If the host
   * closes it early, the tool should get a broken pipe.
   *
   * @see NonBlockingOutput
   */
  InputStream stdout();

  /** Returns the tool's standard error, under the same terms as {@link #stdout}. */
  InputStream stderr();

  /**
   * Waits until the tool has ended and every process that it started is dead, and says how it
   * ended. Helpers that outlive the tool are killed, not waited for.
   *
   * @throws RungException if the sandbox broke; the tool must be dead all the same
   */
  Exit await() throws InterruptedException, RungException;

  /**
   * Applies the writes that were held back. The host calls this once, after {@link #await}, and
   * only if the call completed. Needed only with {@link Feature#STAGED_WRITES}.
   */
  default void commit() throws RungException {}

  /**
   * Applies the writes so far, to grants and to volumes, while the tool runs on. The host calls
   * this when a server has answered a request, from any thread. After {@link #await} has returned,
   * it must change nothing. Needed only with {@link Feature#CHECKPOINTS}.
   *
   * @return the paths whose change was dropped, because they have also changed outside the sandbox
   * @throws RungException if the writes could not be applied; the host then kills the tool
   */
  default List<String> checkpoint() throws RungException {
    return List.of();
  }

  /** Sends a signal to the tool's process group. Needed only with {@link Feature#SIGNALS}. */
  default void signal(int number) {
    throw new UnsupportedOperationException("this rung declares signals but does not send them");
  }
}
