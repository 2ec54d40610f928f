package aegis.secrets;

/** Counts the replies that are due, so that a denial reaches the tool after those before it. */
final class PendingReplies {
  /** The codecs remember each request until it is answered. */
  static final int MAX_UNANSWERED = 64;

  private int due;
  private boolean ended;

  /** Waits until one more request may be sent. Returns false if no more replies will be relayed. */
  synchronized boolean awaitRoom() throws InterruptedException {
    while (due >= MAX_UNANSWERED && !ended) {
      wait();
    }
    return !ended;
  }

  synchronized void asked() {
    due++;
  }

  synchronized boolean isReplyDue() {
    return due > 0;
  }

  synchronized void answered() {
    due--;
    notifyAll();
  }

  /** Waits for the replies that are due, and then does as {@link #end}. */
  synchronized boolean takeLast() throws InterruptedException {
    awaitAllAnswered();
    return end();
  }

  /** Waits for the replies that are due. Returns false if they will not all be relayed. */
  synchronized boolean awaitAllAnswered() throws InterruptedException {
    while (due > 0 && !ended) {
      wait();
    }
    return !ended;
  }

  /**
   * Ends the exchange, and tells whether the caller was the first to do so and may send a denial.
   */
  synchronized boolean end() {
    boolean first = !ended;
    ended = true;
    notifyAll();
    return first;
  }
}
