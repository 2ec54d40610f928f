package aegis.host.capability;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.api.mint.MintedCapability;
import aegis.api.mint.MintedGrant;
import aegis.api.mint.MintedSession;
import aegis.host.admission.CallKind;
import aegis.host.audit.AuditEntry;
import aegis.host.call.AsyncCall;
import aegis.host.call.Call;
import aegis.host.call.CallContext;
import aegis.host.call.SessionCall;
import aegis.host.outcome.Verdict;
import aegis.host.resolve.ResolvedTool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Implements {@link Capability} for one resolved tool in one conversation. */
public record BoundCapability(CallContext context) implements MintedCapability.Backing {
  /** Returns the sealed object that an agent holds. */
  public Capability capability() {
    return new MintedCapability(context.tool().definition().name(), this);
  }

  /** Returns a grant that runs {@code onRevoke} after it revokes this capability. */
  public Grant grant(Runnable onRevoke) {
    return new MintedGrant(
        capability(),
        () -> {
          Revocation revocation =
              Revocation.start(
                  context.node(),
                  "the capability was revoked",
                  context.entry("revocation"),
                  context.host().audit());
          onRevoke.run();
          revocation.await();
        });
  }

  @Override
  public Outcome invoke(Request request) {
    return Call.invoke(context, request, bytes -> true);
  }

  @Override
  public CompletableFuture<Outcome> invokeAsync(Request request) {
    return AsyncCall.start(context, request);
  }

  @Override
  public Session open(Request request) {
    SessionCall session = SessionCall.open(context, CallKind.SESSION, request);
    return new MintedSession(context.tool().label(), new FlowCheckedSession(session, context));
  }

  @Override
  public Grant delegate(Restriction restriction) {
    ResolvedTool narrower = narrow(restriction);
    CallContext child =
        new CallContext(
            narrower,
            context.node().child(restriction),
            context.conversation(),
            narrower.canUseSandboxesOf(context.tool()) ? context.pool() : null,
            context.host());
    AuditEntry entry = child.entry("delegation").put("parent", context.node().id());
    restriction.calls().ifPresent(calls -> entry.put("calls", calls));
    restriction.lease().ifPresent(lease -> entry.put("lease", lease.toString()));
    try {
      context.host().audit().append(entry.put("narrows", narrowedKinds(restriction)));
    } catch (IOException e) {
      child.node().revoke(Verdict.unaudited(e));
      context.tellOperator("a delegation was refused: " + e.getMessage());
    }
    return new BoundCapability(child).grant(() -> {});
  }

  private ResolvedTool narrow(Restriction restriction) {
    // Narrowing looks at files. A severed capability must not learn about those that it once had.
    if (context.node().severance().isPresent()) {
      return context.tool();
    }
    try {
      return context.tool().narrowed(restriction);
    } catch (IllegalArgumentException e) {
      context.recordRefusal(Verdict.refused("it asks for what the capability lacks"), "delegate");
      throw e;
    }
  }

  private static List<String> narrowedKinds(Restriction restriction) {
    List<String> kinds = new ArrayList<>();
    restriction.readable().ifPresent(kept -> kinds.add("files"));
    restriction.variables().ifPresent(kept -> kinds.add("variables"));
    restriction.network().ifPresent(kept -> kinds.add("network"));
    Limit.all().stream().filter(restriction.limits()::bounds).forEach(l -> kinds.add(l.name()));
    return kinds;
  }
}
