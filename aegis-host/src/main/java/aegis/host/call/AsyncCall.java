package aegis.host.call;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.admission.CallKind;
import aegis.host.outcome.Verdict;
import java.util.concurrent.CompletableFuture;

/**
 * A one-shot call whose caller holds a future, and kills the call by completing or cancelling it.
 */
public final class AsyncCall {
  private static final Verdict CANCELLED = Verdict.severed("the call was cancelled");

  private AsyncCall() {}

  @SuppressWarnings("FutureReturnValueIgnored") // Neither action can fail.
  public static CompletableFuture<Outcome> start(CallContext context, Request request) {
    Call call = new Call(context, CallKind.ONE_SHOT, CallStreams.collecting(request, any -> true));
    CompletableFuture<Outcome> result = new CompletableFuture<>();
    result.whenComplete((outcome, failure) -> call.kill(CANCELLED));
    // The caller's actions may block, so they must not run on a thread that has a sandbox to free.
    call.outcome().thenAcceptAsync(result::complete, context.host().workers()::executeEventually);
    call.start(request);
    return result;
  }
}
