package aegis.tools;

import aegis.host.config.ConfigException;
import aegis.mcp.GatewayControl;
import com.fasterxml.jackson.databind.JsonNode;

/** A call that waits for the operator. Keep it from the agent. The first decision counts. */
public final class Approval {
  private final GatewayControl control;
  private final JsonNode call;
  private final Object conversation;

  Approval(GatewayControl control, JsonNode call, Object conversation) {
    this.control = control;
    this.call = call;
    this.conversation = conversation;
  }

  /** Returns the id that {@code aegis approvals} and the audit log use. */
  public String id() {
    return call.path("id").asText();
  }

  /** Returns the name by which the model called the tool. */
  public String name() {
    return call.path("name").asText();
  }

  /** Returns the id of the conversation, as the call gave it. */
  public Object conversation() {
    return conversation;
  }

  /** Returns the arguments as JSON text. The model wrote them, so escape them for display. */
  public String arguments() {
    return call.path("arguments").toString();
  }

  /**
   * Lets the call go on to the flow check, and tells whether it was still waiting.
   *
   * @throws ConfigException if the decision cannot be audited; the call is then denied
   */
  public boolean allow() {
    return control.decide(id(), true);
  }

  /** As {@link #allow}, but the call ends with an error that tells the model of the denial. */
  public boolean deny() {
    return control.decide(id(), false);
  }

  @Override
  public String toString() {
    return "approval " + id() + " for " + name();
  }
}
