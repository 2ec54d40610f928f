package aegis.host.capability;

import aegis.api.Capability;
import aegis.host.admission.ConversationState;
import aegis.host.admission.DelegationNode;
import aegis.host.audit.AuditEntry;
import aegis.host.call.CallContext;
import aegis.host.call.HostServices;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;

/** A configured tool and its pool, from which capabilities are made for any conversation. */
public record ToolBinding(
    ResolvedTool tool, DelegationNode node, SandboxPool pool, HostServices host) {
  /** Returns a capability that is severed when either this or the conversation is revoked. */
  public Capability capabilityIn(ConversationState conversation, DelegationNode conversationNode) {
    return new BoundCapability(
            new CallContext(tool, node.childWith(conversationNode), conversation, pool, host))
        .capability();
  }

  /** Severs every capability that was made from this, and does not wait. */
  public Revocation revoke(String reason) {
    AuditEntry entry = new AuditEntry("revocation").put("tool", tool.definition().name());
    Revocation revocation = Revocation.start(node, reason, entry, host.audit());
    pool.drain();
    return revocation;
  }
}
