package aegis.init;

import java.io.InterruptedIOException;

/** Waits on a monitor, and reports an interrupt as the IOException that a stream has to throw. */
final class InterruptibleWait {
  private InterruptibleWait() {}

  @SuppressWarnings("WaitNotInLoop") // The callers loop.
  static void await(Object monitor) throws InterruptedIOException {
    try {
      monitor.wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
