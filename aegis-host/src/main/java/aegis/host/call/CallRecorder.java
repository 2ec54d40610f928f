package aegis.host.call;

import aegis.host.admission.CallKind;
import aegis.host.audit.AuditEntry;
import aegis.host.network.NetworkAudit;
import aegis.host.notice.AgentNotes;
import aegis.host.outcome.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Writes one call's audit records: either a start and an end, or a single refusal. */
final class CallRecorder {
  private final CallContext context;
  private final NetworkAudit network;

  /** The number of the start record, or 0 if there is none. */
  private volatile long start;

  /** Incomplete while the start record is being written. */
  private volatile CompletableFuture<Void> startSettled = CompletableFuture.completedFuture(null);

  CallRecorder(CallContext context, AgentNotes agentNotes) {
    this.context = context;
    network =
        new NetworkAudit(
            context.host().audit(),
            event -> context.entry(event).put("start", start),
            context::tellOperator,
            agentNotes);
  }

  NetworkAudit network() {
    return network;
  }

  /** Records the start, unless the call has been killed. The tool may run only after this. */
  void recordStart(CallKind kind, BooleanSupplier killed) throws IOException {
    CompletableFuture<Void> settled = new CompletableFuture<>();
    startSettled = settled;
    try {
      if (!killed.getAsBoolean()) {
        AuditEntry entry =
            context.entry("start").put("kind", kind.isSession() ? "session" : "call");
        entry.put("held", context.conversation().label());
        start = context.host().audit().append(entry, () -> !killed.getAsBoolean());
      }
    } finally {
      settled.complete(null);
    }
  }

  /** Records the end. If the start is being written just now, that thread records the end too. */
  @SuppressWarnings("FutureReturnValueIgnored") // Recording reports its own failures.
  void recordEnd(Verdict verdict, Duration elapsed, CallStreams streams) {
    startSettled.thenRun(
        () -> {
          if (start == 0) {
            context.recordRefusal(verdict, "");
          } else {
            context.host().audit().note(end(verdict, streams).millis(elapsed.toNanos()));
            if (verdict.isUnexpected()) {
              context.tellOperator(verdict.notice());
            }
          }
        });
  }

  private AuditEntry end(Verdict verdict, CallStreams streams) {
    AuditEntry entry = context.entry("call").put("start", start);
    entry.put("label", context.tool().label()).put("outcome", verdict.kind().word());
    verdict.exit().code().ifPresent(code -> entry.put("exitCode", code));
    verdict.exit().signal().ifPresent(signal -> entry.put("signal", signal));
    verdict.exit().limit().ifPresent(limit -> entry.put("limit", limit.name()));
    if (verdict.kind() == Verdict.Kind.SEVERED) {
      entry.put("reason", verdict.reason());
    }
    entry.put("stdin", streams.stdinBytes.get());
    entry.put("stdout", streams.stdoutBytes.get()).put("stderr", streams.stderrBytes.get());
    if (network.unrecorded() > 0) {
      entry.put("moreNetworkFaults", network.unrecorded());
    }
    return entry;
  }
}
