package aegis.host.admission;

/** The ways in which a tool is called. All three take the same path through the host. */
public enum CallKind {
  /** The input is given whole, and the output is collected. */
  ONE_SHOT,

  /** The streams stay open to the agent, and each write passes the flow check. */
  SESSION,

  /** A session held by a trusted relay, which has each request admitted by itself. */
  RELAYED_SESSION;

  public boolean isSession() {
    return this != ONE_SHOT;
  }
}
