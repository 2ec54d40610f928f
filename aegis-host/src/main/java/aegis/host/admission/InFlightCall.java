package aegis.host.admission;

import aegis.api.Outcome;
import aegis.host.outcome.Verdict;
import java.util.concurrent.CompletableFuture;

/** A call, as a revocation sees it. */
public interface InFlightCall {
  /** Ends the call for this reason, unless it already has one. Does not wait. */
  void kill(Verdict reason);

  /** Completes when the tool is dead and its output has been delivered. */
  CompletableFuture<Outcome> outcome();

  /** Completes when the call's sandbox and its place among the running calls are free too. */
  CompletableFuture<Void> released();
}
