package aegis.host.call;

import aegis.host.admission.ConversationState;
import aegis.host.admission.DelegationNode;
import aegis.host.audit.AuditEntry;
import aegis.host.outcome.Verdict;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.RungDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * What all calls of one capability have in common.
 *
 * @param pool the tool's warm sandboxes; null if a delegation has changed what a sandbox must show
 */
public record CallContext(
    ResolvedTool tool,
    DelegationNode node,
    ConversationState conversation,
    @Nullable SandboxPool pool,
    HostServices host) {
  /** Starts an audit record about this capability. */
  public AuditEntry entry(String event) {
    RungDescriptor rung = tool.rung().descriptor();
    AuditEntry entry =
        conversation
            .entry(event)
            .put("tool", tool.definition().name())
            .put("capability", node.id())
            .put("rung", rung.name())
            .put("provenance", rung.provenance());
    tool.definition().image().ifPresent(name -> entry.put("image", name));
    tool.image().ifPresent(image -> entry.put("imageDigest", image.digest()));
    return entry;
  }

  /** Audits that something did not reach the tool, and tells the operator. */
  public void recordRefusal(Verdict verdict, String operation) {
    AuditEntry entry = entry("refusal");
    if (!operation.isEmpty()) {
      entry.put("operation", operation);
    }
    entry.put("outcome", verdict.kind().word()).put("reason", verdict.reason());
    host.audit().note(entry.put("held", conversation.label()));
    tellOperator((operation.isEmpty() ? "" : operation + ": ") + verdict.notice());
  }

  public void tellOperator(String text) {
    String subject = tool.definition().toString();
    host.notices()
        .throttled(tool.definition().name(), text.contains(subject) ? text : subject + ": " + text);
  }
}
