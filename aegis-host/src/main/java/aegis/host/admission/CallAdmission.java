package aegis.host.admission;

import aegis.api.Request;
import aegis.host.outcome.Verdict;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.Feature;
import aegis.spi.Launch;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one call may run. It owns what an admitted call holds: its entry in the chain of
 * delegation, and its place among the running calls. Closing it gives both back.
 */
public final class CallAdmission implements AutoCloseable {
  private static final Verdict TOO_MANY_CALLS =
      Verdict.refused("too many calls are running or waiting. Try again when some have ended");

  private final ResolvedTool tool;
  private final DelegationNode node;
  private final ConversationState conversation;
  private final InFlightCall call;
  private ConcurrencyLimiter.@Nullable Ticket ticket;
  private boolean cancelled;

  public CallAdmission(
      ResolvedTool tool, DelegationNode node, ConversationState conversation, InFlightCall call) {
    this.tool = tool;
    this.node = node;
    this.conversation = conversation;
    this.call = call;
  }

  /**
   * Checks the call, charges it to the budget, and returns the command to start. From here on, a
   * revocation kills the call.
   */
  public Launch check(CallKind kind, Request request) throws NotAdmittedException {
    refuseIf(node.severance());
    if (kind.isSession() && !tool.rung().offers(Feature.SESSIONS)) {
      throw new NotAdmittedException(Verdict.refused("this tool has no sessions"));
    }
    if (tool.needsRelay()) {
      throw new NotAdmittedException(Verdict.refused("this tool runs only in a workspace"));
    }
    // A relay's session starts with no data of the agent's. Its requests are checked one by one.
    if (kind != CallKind.RELAYED_SESSION) {
      refuseIf(conversation.flowViolation(tool).map(Verdict::refused));
    }
    Launch launch;
    try {
      launch = tool.launch(request);
    } catch (IllegalArgumentException e) {
      throw new NotAdmittedException(Verdict.invalidArguments(String.valueOf(e.getMessage())));
    }
    refuseIf(node.enter(call));
    return launch;
  }

  /** Checks one request of a relayed session, and charges it to the budget. */
  public static void checkRequest(
      ResolvedTool tool, DelegationNode node, ConversationState conversation)
      throws NotAdmittedException {
    refuseIf(node.severance());
    refuseIf(conversation.flowViolation(tool).map(Verdict::refused));
    refuseIf(node.charge());
  }

  private static void refuseIf(Optional<Verdict> reason) throws NotAdmittedException {
    if (reason.isPresent()) {
      throw new NotAdmittedException(reason.get());
    }
  }

  /** Waits for a place among the running calls. */
  public void awaitPlace(ConcurrencyLimiter limiter, Duration timeout) throws NotAdmittedException {
    ConcurrencyLimiter.Ticket own;
    synchronized (this) {
      own = cancelled ? null : limiter.enter(conversation);
      ticket = own;
    }
    if (own == null || !own.await(timeout)) {
      throw new NotAdmittedException(TOO_MANY_CALLS);
    }
  }

  /** Makes {@link #awaitPlace} give up. A call that already has its place keeps it. */
  public synchronized void cancel() {
    cancelled = true;
    if (ticket != null) {
      ticket.withdraw();
    }
  }

  /** Gives everything back. Any thread may call this, more than once. */
  @Override
  public synchronized void close() {
    cancel();
    if (ticket != null) {
      ticket.release();
      ticket = null;
    }
    node.leave(call);
  }
}
