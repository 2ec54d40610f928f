package aegis.host;

import aegis.host.membrane.Relayed;
import java.util.Optional;

/** One request to a {@link Server}. End it once, unless it was refused; later ends do nothing. */
public final class Exchange {
  private final Relayed.Turn turn;

  Exchange(Relayed.Turn turn) {
    this.turn = turn;
  }

  /** Returns why the request must not be sent, in words for the agent, or nothing if it may be. */
  public Optional<String> refusal() {
    return turn.refusal();
  }

  /** Records that the tool answered, and the bytes each way. */
  public void completed(long sent, long received) {
    turn.end("completed", false, sent, received);
  }

  /** As {@link #completed}, for an answer that reports an error. The record says so. */
  public void completedWithError(long sent, long received) {
    turn.end("completed", true, sent, received);
  }

  /** Records that no answer came in time. */
  public void timedOut(long sent) {
    turn.end("limit-exceeded", false, sent, 0);
  }

  /** Records that the request was cancelled, or that the tool died before it answered. */
  public void severed(long sent) {
    turn.end("severed", false, sent, 0);
  }
}
