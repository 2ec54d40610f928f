package aegis.host;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.Tool;
import aegis.host.membrane.Binding;
import aegis.host.membrane.Scope;
import java.util.function.LongPredicate;

/**
 * One agent's dealings with its tools. It holds the join of the labels of all that its capabilities
 * have given, and a tool that must not see such data is refused. It is the operator's object: hand
 * the agent only capabilities. It is safe for concurrent use.
 */
public final class Conversation implements AutoCloseable {
  private final Aegis host;
  private final Scope scope;

  Conversation(Aegis host, Scope scope) {
    this.host = host;
    this.scope = scope;
  }

  /** Returns the name under which the audit log knows this conversation. */
  public String name() {
    return scope.name();
  }

  /**
   * Binds a tool as {@link Aegis#grant} does. The capability, and each that is delegated from it,
   * belongs to this conversation.
   */
  public Grant grant(Tool tool) {
    return scope.grant(host.bind(tool));
  }

  Capability use(Binding binding) {
    return scope.use(binding);
  }

  /**
   * Makes a call as {@link Capability#invoke} does, for a caller that bounds the output of many
   * calls together.
   *
   * @param reserve is asked, on a thread of the host's, for room for each piece of output, in
   *     bytes. It must not block. While it answers false, the tool's output is not read, the time
   *     limit keeps running, and it is asked again.
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public Outcome invoke(Capability capability, Request request, LongPredicate reserve) {
    return scope.invoke(capability, request, reserve);
  }

  /**
   * Starts a tool that answers requests, for a relay that stands between it and the agent.
   *
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public Server serve(Capability capability) {
    return new Server(scope.serve(capability));
  }

  /**
   * Audits a request that a relay refused before it reached any tool. Put no payload in the texts.
   */
  public void refused(String tool, String operation, String reason) {
    scope.refuse(tool, operation, reason);
  }

  /** Returns the join of all that the conversation has been given. */
  public Label label() {
    return scope.label();
  }

  /** Records that the agent got data with this label by some other way than a capability. */
  public void receive(Label label) {
    scope.receive(label);
  }

  /**
   * Drops these tags from the conversation, on the operator's word that what it holds may leave.
   *
   * @throws java.io.UncheckedIOException if that cannot be audited; nothing is dropped then
   */
  public void declassify(Label tags) {
    scope.declassify(tags);
  }

  /** Revokes the conversation's capabilities, and kills their calls. */
  @Override
  public void close() {
    scope.close();
  }
}
