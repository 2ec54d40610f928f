package aegis.host;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.mint.MintedCapability;
import aegis.host.admission.ConversationState;
import aegis.host.admission.DelegationNode;
import aegis.host.audit.AuditEntry;
import aegis.host.call.Call;
import aegis.host.call.CallContext;
import aegis.host.call.HostServices;
import aegis.host.capability.BoundCapability;
import aegis.host.capability.Membrane;
import aegis.host.capability.Revocation;
import aegis.host.capability.ToolBinding;
import aegis.host.config.Tool;
import aegis.host.notice.AgentNotes;
import aegis.host.pool.SandboxPool;
import aegis.spi.Feature;
import aegis.spi.Volume;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongPredicate;

/**
 * The calls of one agent. A conversation holds the join of the labels of all that its capabilities
 * have returned, and refuses a tool that must not see such data. It is the operator's object: hand
 * the agent only capabilities. It is safe for concurrent use.
 */
public final class Conversation implements AutoCloseable {
  private final InstalledPlugins plugins;
  private final Membrane membrane;
  private final HostServices host;
  private final ConversationState state;
  private final DelegationNode node;

  /** The pools of its own grants. One that holds sandboxes is kept reachable by the pool budget. */
  private final Set<SandboxPool> pools = Collections.newSetFromMap(new WeakHashMap<>());

  /** The parent of this conversation's capabilities for each configured tool. */
  private final Map<String, DelegationNode> toolNodes = new ConcurrentHashMap<>();

  Conversation(
      ConversationState state, DelegationNode node, InstalledPlugins plugins, Membrane membrane) {
    this.plugins = plugins;
    this.membrane = membrane;
    host = membrane.host();
    this.state = state;
    this.node = node;
  }

  /**
   * Returns a part of this conversation, such as one connection of its agent. It has the same name
   * and shares the label, but closing it revokes only its own capabilities.
   */
  public Conversation newPart() {
    return new Conversation(state, node.child(Restriction.none()), plugins, membrane);
  }

  /**
   * Severs the capabilities for a tool that this conversation has got from a {@link Toolbox}, and
   * kills their calls. It does not wait, and does not keep a toolbox from giving new ones.
   */
  public void revoke(String tool) {
    DelegationNode given = toolNodes.remove(tool);
    if (given != null) {
      Revocation revocation =
          Revocation.start(
              given,
              "the tool is no longer offered",
              entry("revocation").put("tool", tool),
              host.audit());
      host.workers().executeEventually(revocation::await);
    }
  }

  /** Returns the name under which the audit log knows this conversation. */
  public String name() {
    return state.name();
  }

  /**
   * Binds a tool as {@link Aegis#grant} does. The capability, and each that is delegated from it,
   * belongs to this conversation.
   */
  public Grant grant(Tool tool) {
    ToolBinding own = membrane.bind(plugins.resolver().resolve(tool), node);
    synchronized (pools) {
      pools.add(own.pool());
    }
    return new BoundCapability(new CallContext(own.tool(), own.node(), state, own.pool(), host))
        .grant(own.pool()::drain);
  }

  @SuppressWarnings("ReferenceEquality")
  Capability capabilityFor(ToolBinding binding) {
    if (binding.host() != host) {
      throw new IllegalArgumentException("the conversation " + name() + " is another host's");
    }
    return binding.capabilityIn(
        state,
        toolNodes.computeIfAbsent(
            binding.tool().definition().name(), any -> node.child(Restriction.none())));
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
    return Call.invoke(contextOf(capability), request, reserve);
  }

  /**
   * Starts a tool that answers requests, for a relay that stands between it and the agent.
   *
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public Server serve(Capability capability) {
    return new Server(contextOf(capability));
  }

  /**
   * As {@link #serve(Capability)}, but starts a program of the relay's own in the tool's sandbox.
   * The program has only the tool's rights, so trust nothing that it sends.
   *
   * @param command the program, by an absolute path, and its arguments
   * @param volumes one for each of the tool's staged folders, and any for its private ones
   * @throws IllegalArgumentException if the capability belongs to another conversation, or the
   *     volumes do not suit it
   */
  public Server serve(Capability capability, List<String> command, List<Volume> volumes) {
    CallContext own = contextOf(capability);
    return new Server(
        new CallContext(own.tool().withRelay(command, volumes), own.node(), state, null, host));
  }

  /**
   * Returns the command that a call would run.
   *
   * @throws IllegalArgumentException with a message for the agent, if the arguments are invalid
   */
  public List<String> command(Capability capability, Request request) {
    return contextOf(capability).tool().command(request);
  }

  /**
   * As {@link Server#request}, for a request that a relay answers itself from the tool's data.
   *
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public Exchange request(Capability capability, String operation) {
    return Exchange.begin(contextOf(capability), new AgentNotes(), operation);
  }

  /**
   * Audits something that the operator is about to do. Put no payload in the texts.
   *
   * @throws UncheckedIOException if that cannot be audited
   */
  public void recordOperator(String tool, String operation) {
    try {
      AuditEntry entry = entry("operator").put("tool", tool).put("operation", operation);
      host.audit().append(entry.put("held", label()));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /**
   * Tells whether the rung on which a capability runs its tool has a feature.
   *
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public boolean offers(Capability capability, Feature feature) {
    return contextOf(capability).tool().rung().offers(feature);
  }

  /**
   * Tells whether a capability has been revoked, or its lease has ended.
   *
   * @throws IllegalArgumentException if the capability belongs to another conversation
   */
  public boolean isSevered(Capability capability) {
    return contextOf(capability).node().severance().isPresent();
  }

  private CallContext contextOf(Capability capability) {
    if (MintedCapability.backingOf(capability) instanceof BoundCapability bound
        && bound.context().conversation().equals(state)) {
      return bound.context();
    }
    throw new IllegalArgumentException(capability + " belongs to another conversation");
  }

  /**
   * Audits a request that a relay refused before it reached any tool. Put no payload in the texts.
   */
  public void refused(String tool, String operation, String reason) {
    AuditEntry entry = entry("refusal").put("tool", tool).put("operation", operation);
    host.audit().note(entry.put("outcome", "refused").put("reason", reason).put("held", label()));
    // The agent may have invented the name, so all such refusals are throttled together.
    host.notices().throttled("", "%s of \"%s\" was refused: %s".formatted(operation, tool, reason));
  }

  /** Returns the join of all that the conversation has been given. */
  public Label label() {
    return state.label();
  }

  /** Records that the agent got data with this label by some other way than a capability. */
  public void receive(Label label) {
    state.join(label);
  }

  /**
   * Drops these tags from the conversation. With this the operator allows its data to leave.
   *
   * @throws UncheckedIOException if that cannot be audited; nothing is dropped then
   */
  public void declassify(Label tags) {
    try {
      host.audit().append(entry("declassification").put("label", tags).put("held", label()));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
    state.declassify(tags);
  }

  private AuditEntry entry(String event) {
    return state.entry(event);
  }

  /** Revokes the conversation's capabilities, and kills their calls. */
  @Override
  public void close() {
    Revocation revocation =
        Revocation.start(node, "the conversation has ended", entry("revocation"), host.audit());
    synchronized (pools) {
      pools.forEach(SandboxPool::drain);
    }
    revocation.await();
  }
}
