package aegis.host.call;

import static java.util.Objects.requireNonNull;

import aegis.host.outcome.Verdict;
import org.jspecify.annotations.Nullable;

/** The state of one call, and the verdict that it ends with. Any thread may use it. */
final class CallStateMachine {
  private CallState state = CallState.QUEUED;
  private @Nullable Verdict verdict;

  /** Makes a transition if it is allowed, and tells whether it was. */
  synchronized boolean moveTo(CallState next) {
    boolean allowed = state.canBecome(next);
    state = allowed ? next : state;
    return allowed;
  }

  /** Moves to {@link CallState#ENDING}, and tells whether this was the first cause to do so. */
  synchronized boolean end(Verdict cause) {
    boolean first = moveTo(CallState.ENDING);
    verdict = first ? cause : verdict;
    return first;
  }

  /** Returns the first cause that was given to {@link #end}. */
  synchronized Verdict verdict() {
    return requireNonNull(verdict);
  }

  synchronized boolean hasReached(CallState other) {
    return state.compareTo(other) >= 0;
  }
}
