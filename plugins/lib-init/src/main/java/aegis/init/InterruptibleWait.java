package aegis.init;

import java.io.InterruptedIOException;

/** Waiting, as a stream must report it. */
final class InterruptibleWait {
  private InterruptibleWait() {}

  @SuppressWarnings("WaitNotInLoop") // The callers loop.
  static void await(Object held) throws InterruptedIOException {
    try {
      held.wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
