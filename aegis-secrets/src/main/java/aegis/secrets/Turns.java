package aegis.secrets;

/** Counts the replies that are due, so that a denial reaches the tool after those before it. */
final class Turns {
  private int due;
  private boolean ended;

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
    while (due > 0 && !ended) {
      wait();
    }
    return end();
  }

  /** Tells whether the caller is the one to have the last word. */
  synchronized boolean end() {
    boolean first = !ended;
    ended = true;
    notifyAll();
    return first;
  }
}
