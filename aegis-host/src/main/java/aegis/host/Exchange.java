package aegis.host;

import aegis.host.audit.AuditEntry;
import aegis.host.call.CallContext;
import aegis.host.notice.AgentNotes;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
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

  Exchange(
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
    end("completed", false, sent, received);
  }

  /** As {@link #completed}, for an answer that reports an error. The record says so. */
  public void completedWithError(long sent, long received) {
    end("completed", true, sent, received);
  }

  /** Records that no answer came in time. */
  public void timedOut(long sent) {
    end("limit-exceeded", false, sent, 0);
  }

  /** Records that the request was cancelled, or that the tool died before it answered. */
  public void severed(long sent) {
    end("severed", false, sent, 0);
  }

  private void end(String outcome, boolean isError, long sent, long received) {
    if (refusal != null || ended.getAndSet(true)) {
      return;
    }
    AuditEntry entry = context.entry("call").put("start", startRecord).put("operation", operation);
    entry.put("label", context.tool().label()).put("outcome", outcome);
    if (isError) {
      entry.put("isError", true);
    }
    entry.put("stdin", sent).put("stdout", received);
    context.host().audit().note(entry.millis(System.nanoTime() - began));
  }
}
