package aegis.host;

import aegis.api.Limits;
import aegis.api.Request;
import aegis.api.Session;
import aegis.api.mint.MintedSession;
import aegis.host.admission.CallKind;
import aegis.host.call.CallContext;
import aegis.host.call.SessionCall;
import aegis.host.notice.AgentNotes;
import aegis.host.outcome.Verdict;

/**
 * A running tool that answers requests, such as an MCP server, held by a trusted relay.
 *
 * <p>The streams of {@link #session} are not checked and add nothing to the conversation, so the
 * relay can do its handshake and list what the tool offers. In return it must send nothing that
 * came from the agent without {@link #request}, and show the agent nothing else without {@link
 * #disclose}.
 */
public final class Server implements AutoCloseable {
  private final CallContext context;
  private final Session session;
  private final SessionCall call;
  private final AgentNotes notes;

  Server(CallContext context) {
    this.context = context;
    call = SessionCall.open(context, CallKind.RELAYED_SESSION, Request.empty());
    session = new MintedSession(context.tool().label(), call);
    notes = call.agentNotes();
  }

  /** Returns the tool's session. If the tool could not start, it has ended and says why. */
  public Session session() {
    return session;
  }

  /**
   * Asks to send the tool something from the agent. This counts as a call: it passes the flow
   * check, is charged to the budget, and is audited. If allowed, the conversation takes the tool's
   * label at once.
   *
   * @param operation what is asked, for the audit log, such as {@code tools/call read_file}; put no
   *     payload in it
   */
  public Exchange request(String operation) {
    return Exchange.begin(context, notes, operation);
  }

  /**
   * Saves what the tool has written, on a rung with {@link aegis.spi.Feature#CHECKPOINTS}, and
   * waits for that. On any other it does nothing. Call it before the agent gets the answer to a
   * request, whose {@link Exchange#notes} then name what was not saved.
   *
   * @return false if the writes may be lost. The session is then ending, and its outcome says why.
   */
  public boolean checkpoint() {
    return call.checkpoint();
  }

  /** Audits a refusal of the relay's own. Put no payload in either text. */
  public void refused(String operation, String reason) {
    context.recordRefusal(Verdict.refused(reason), operation);
  }

  /** Gives the conversation the tool's label, before the agent sees what it did not ask for. */
  public void disclose() {
    context.conversation().join(session.label());
  }

  /**
   * Returns the limits, defaults included. Time and output are for the relay to apply to each
   * request.
   */
  public Limits limits() {
    return context.tool().limits(false);
  }

  /** Kills the tool. */
  @Override
  public void close() {
    session().kill();
  }
}
