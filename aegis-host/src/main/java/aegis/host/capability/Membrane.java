package aegis.host.capability;

import aegis.api.Restriction;
import aegis.host.admission.DelegationNode;
import aegis.host.admission.InFlightCall;
import aegis.host.audit.AuditEntry;
import aegis.host.call.HostServices;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.outcome.Verdict;
import aegis.host.plugin.RungHandle;
import aegis.host.pool.PoolBudget;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** The root of all of one host's capabilities. It can revoke them all, or all on one rung. */
public final class Membrane {
  private final DelegationNode root = DelegationNode.root();
  private final Map<RungHandle, DelegationNode> rungNodes = new WeakHashMap<>();
  private final HostServices host;
  private final PoolBudget pools;

  private final Function<Tool, Optional<String>> veto;

  /** The parent of all bindings of each name. */
  private final Map<String, DelegationNode> nameNodes = new ConcurrentHashMap<>();

  private final AtomicLong revokedNames = new AtomicLong();

  /** Takes what gives the reason, if there is one, why a tool may not be bound. */
  public Membrane(HostServices host, PoolBudget pools, Function<Tool, Optional<String>> veto) {
    this.veto = veto;
    this.host = host;
    this.pools = pools;
  }

  public HostServices host() {
    return host;
  }

  public DelegationNode newConversationNode() {
    return root.child(Restriction.none());
  }

  /** Binds a tool for all conversations, and starts to fill its pool. */
  public ToolBinding bind(ResolvedTool tool) {
    return bind(tool, root);
  }

  /** Binds a tool so that revoking {@code parent} revokes it, and starts to fill its pool. */
  public ToolBinding bind(ResolvedTool tool, DelegationNode parent) {
    String name = tool.definition().name();
    // The node is taken first, so that a tool that is revoked after the veto was asked is severed.
    DelegationNode named = nameNodes.computeIfAbsent(name, any -> root.child(Restriction.none()));
    Optional<String> reason = veto.apply(tool.definition());
    if (reason.isPresent()) {
      throw new ConfigException(tool.definition() + " " + reason.get());
    }
    DelegationNode node = parent.childWith(nodeOf(tool.rung().loaded().rung())).childWith(named);
    SandboxPool pool = new SandboxPool(tool, pools, () -> node.severance().isEmpty());
    pool.fill();
    return new ToolBinding(tool, node, pool, host);
  }

  public boolean vetoes(Tool tool) {
    return veto.apply(tool).isPresent();
  }

  /** Severs every binding of this name, and does not wait. */
  public Revocation revoke(String name) {
    DelegationNode named = nameNodes.remove(name);
    if (named == null) {
      return () -> {};
    }
    AuditEntry entry = new AuditEntry("revocation").put("tool", name);
    Revocation revocation =
        Revocation.start(named, "the operator has revoked the tool", entry, host.audit());
    revokedNames.incrementAndGet();
    List<CompletableFuture<Void>> unused =
        pools.drain(tool -> tool.definition().name().equals(name));
    return revocation;
  }

  /** Returns how often {@link #revoke} has severed anything. */
  public long revokedNames() {
    return revokedNames.get();
  }

  private synchronized DelegationNode nodeOf(RungHandle rung) {
    return rungNodes.computeIfAbsent(rung, key -> root.child(Restriction.none()));
  }

  /** Severs every capability on a rung. The result completes when its sandboxes have been freed. */
  public CompletableFuture<Void> revokeAllOn(RungHandle rung) {
    List<InFlightCall> killed =
        nodeOf(rung).revoke(Verdict.severed("the tool is no longer offered"));
    return allReleased(killed, pools.drain(tool -> tool.rung().loaded().rung().equals(rung)));
  }

  /** Severs every capability. The result completes when all sandboxes have been freed. */
  public CompletableFuture<Void> revokeAll() {
    List<InFlightCall> killed = root.revoke(Verdict.severed("the host was closed"));
    return allReleased(killed, pools.close());
  }

  /** Each of these completes in bounded time, since the host gives up on a rung that hangs. */
  private static CompletableFuture<Void> allReleased(
      List<InFlightCall> calls, List<CompletableFuture<Void>> warmSandboxes) {
    List<CompletableFuture<?>> all = new ArrayList<>(warmSandboxes);
    for (InFlightCall call : calls) {
      all.add(call.outcome());
      all.add(call.released());
    }
    return CompletableFuture.allOf(all.toArray(new CompletableFuture<?>[0]));
  }
}
