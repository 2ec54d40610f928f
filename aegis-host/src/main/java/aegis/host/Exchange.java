package aegis.host;

import aegis.host.admission.CallAdmission;
import aegis.host.admission.DelegationNode;
import aegis.host.admission.NotAdmittedException;
import aegis.host.audit.AuditEntry;
import aegis.host.call.CallContext;
import aegis.host.notice.AgentNotes;
import aegis.host.outcome.Verdict;
import aegis.spi.Exit;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request to a {@link Server}. End it once, unless it was refused; later ends do nothing. */
public final class Exchange {
  private final CallContext context;
  private final AgentNotes notes;
  private final long earlierNotes;
  private final String operation;
  private final long startRecord;
  private final @Nullable String refusal;
  private final long began = System.nanoTime();
  private final AtomicBoolean ended = new AtomicBoolean();

  private Exchange(
      CallContext context,
      AgentNotes notes,
      String operation,
      long startRecord,
      @Nullable String refusal) {
    this.notes = notes;
    earlierNotes = notes.count();
    this.context = context;
    this.operation = operation;
    this.startRecord = startRecord;
    this.refusal = refusal;
  }

  /** Checks, charges and audits a request, and gives the conversation the tool's label. */
  static Exchange begin(CallContext context, AgentNotes notes, String operation) {
    try {
      CallAdmission.checkRequest(context.tool(), context.node(), context.conversation());
      long start = recordStart(context, operation);
      context.conversation().join(context.tool().label());
      return new Exchange(context, notes, operation, start, null);
    } catch (NotAdmittedException e) {
      context.recordRefusal(e.verdict(), operation);
      return new Exchange(context, notes, operation, 0, e.verdict().message());
    }
  }

  private static long recordStart(CallContext context, String operation)
      throws NotAdmittedException {
    DelegationNode node = context.node();
    AuditEntry entry = context.entry("start").put("kind", "request").put("operation", operation);
    entry.put("held", context.conversation().label());
    try {
      return context.host().audit().append(entry, () -> node.severance().isEmpty());
    } catch (IOException e) {
      node.refund();
      throw new NotAdmittedException(node.severance().orElseGet(() -> Verdict.unaudited(e)));
    }
  }

  /** Returns why the request must not be sent, in words for the agent, or nothing if it may be. */
  public Optional<String> refusal() {
    return Optional.ofNullable(refusal);
  }

  /**
   * Returns what {@link aegis.api.Outcome#notes} would, for the time since this request began.
   * Requests that overlap get the same notes.
   */
  public List<String> notes() {
    return notes.since(earlierNotes);
  }

  /** Records that the tool answered, and the bytes each way. */
  public void completed(long sent, long received) {
    end("completed", entry -> {}, sent, received);
  }

  /** As {@link #completed}, for an answer that reports an error. The record says so. */
  public void completedWithError(long sent, long received) {
    end("completed", entry -> entry.put("isError", true), sent, received);
  }

  /** Records how a command that the request started has ended, and the bytes each way. */
  public void exited(Exit exit, long sent, long received) {
    boolean completed = exit.code().isPresent() || exit.signal().isPresent();
    end(
        completed ? "completed" : exit.limit().isPresent() ? "limit-exceeded" : "severed",
        entry -> {
          exit.code().ifPresent(code -> entry.put("exitCode", code));
          exit.signal().ifPresent(signal -> entry.put("signal", signal));
          exit.limit().ifPresent(limit -> entry.put("limit", limit.name()));
        },
        sent,
        received);
  }

  /** Records that no answer came in time. */
  public void timedOut(long sent) {
    end("limit-exceeded", entry -> {}, sent, 0);
  }

  /** Records that the request was cancelled, or that the tool died before it answered. */
  public void severed(long sent) {
    end("severed", entry -> {}, sent, 0);
  }

  private void end(String outcome, Consumer<AuditEntry> details, long sent, long received) {
    if (refusal != null || ended.getAndSet(true)) {
      return;
    }
    AuditEntry entry = context.entry("call").put("start", startRecord).put("operation", operation);
    entry.put("label", context.tool().label()).put("outcome", outcome);
    details.accept(entry);
    entry.put("stdin", sent).put("stdout", received);
    context.host().audit().note(entry.millis(System.nanoTime() - began));
  }
}
