package aegis.host.network;

import aegis.host.audit.AuditEntry;
import aegis.host.audit.AuditWriter;
import aegis.host.notice.AgentNotes;
import aegis.spi.Endpoint;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Reports one sandbox's network events to the audit log, the operator and the agent. A tool cannot
 * flood any of them.
 */
public final class NetworkAudit {
  private static final int MAX_NOTES = 64;

  private final AuditWriter audit;
  private final Function<String, AuditEntry> entries;
  private final Consumer<String> operator;
  private final Set<String> notes = new LinkedHashSet<>();
  private final AgentNotes agentNotes;
  private long unrecorded;

  /**
   * {@code entries} starts a record about the call. {@code operator} gets each new fault at once.
   */
  public NetworkAudit(
      AuditWriter audit,
      Function<String, AuditEntry> entries,
      Consumer<String> operator,
      AgentNotes agentNotes) {
    this.agentNotes = agentNotes;
    this.operator = operator;
    this.audit = audit;
    this.entries = entries;
  }

  AuditEntry entry(String event, Endpoint target) {
    return entries.apply(event).put("endpoint", target.toString());
  }

  AuditWriter audit() {
    return audit;
  }

  /** The agent is not told the reason, which may hold an address of the host's network. */
  void refused(String what, String reason, String fix) {
    agentNotes.add("the tool was refused access to " + what + ". Only the operator can allow it");
    if (isNew("refused " + what + ": " + reason + (fix.isEmpty() ? "" : ". " + fix))) {
      audit.noteLater(entries.apply("network-refusal").put("endpoint", what).put("reason", reason));
    }
  }

  void failed(Endpoint target, String cause) {
    isNew("could not reach " + target + ": " + cause);
  }

  @SuppressWarnings("UnusedReturnValue")
  private synchronized boolean isNew(String note) {
    boolean added = notes.size() < MAX_NOTES && notes.add(note);
    unrecorded += added ? 0 : 1;
    if (added) {
      operator.accept(note);
    }
    return added;
  }

  /** Returns each refusal and failure once, with its fix. */
  public synchronized List<String> notes() {
    return List.copyOf(notes);
  }

  /** Returns how many more there were: repeats, and those past the bound. */
  public synchronized long unrecorded() {
    return unrecorded;
  }
}
