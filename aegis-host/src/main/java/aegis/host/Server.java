package aegis.host;

import aegis.api.Limits;
import aegis.api.Session;
import aegis.host.membrane.Relayed;

/**
 * A running tool that answers requests, such as an MCP server, in the hands of a trusted relay.
 *
 * <p>The streams of {@link #session} are not checked and add nothing to the conversation, so the
 * relay can shake hands and list what is on offer. In return it must send nothing that came from
 * the agent without {@link #request}, and show the agent nothing else without {@link #disclose}.
 */
public final class Server implements AutoCloseable {
  private final Relayed relayed;

  Server(Relayed relayed) {
    this.relayed = relayed;
  }

  /** Returns the tool's session. If the tool could not start, it has ended and says why. */
  public Session session() {
    return relayed.session();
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
    return new Exchange(relayed.request(operation));
  }

  /** Audits a refusal of the relay's own. Put no payload in either text. */
  public void refused(String operation, String reason) {
    relayed.refuse(operation, reason);
  }

  /** Gives the conversation the tool's label, before the agent sees what it did not ask for. */
  public void disclose() {
    relayed.disclose();
  }

  /**
   * Returns the limits, defaults included. Time and output are for the relay to apply to each
   * request.
   */
  public Limits limits() {
    return relayed.limits();
  }

  /** Kills the tool. */
  @Override
  public void close() {
    session().kill();
  }
}
