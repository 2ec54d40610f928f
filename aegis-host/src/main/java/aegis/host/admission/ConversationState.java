package aegis.host.admission;

import aegis.api.Label;
import aegis.host.audit.AuditEntry;
import aegis.host.resolve.ResolvedTool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A conversation's name and label. The label is the join of all that the agent has been given. */
public final class ConversationState {
  /** The source of a taint that did not come from exactly one session. */
  private static final Object MIXED_SOURCES = new Object();

  private final String name;
  private final String user;
  private final Set<String> secrecy = new TreeSet<>();

  /** Each taint, with the one session that it came from or else {@link #MIXED_SOURCES}. */
  private final Map<String, Object> taints = new TreeMap<>();

  public ConversationState(String name) {
    this(name, "");
  }

  /** Takes the user whom the audit log is to name, or an empty string. */
  public ConversationState(String name, String user) {
    this.name = name;
    this.user = user;
  }

  /** Starts an audit record about this conversation. */
  public AuditEntry entry(String event) {
    AuditEntry entry = new AuditEntry(event).put("conversation", name);
    return user.isEmpty() ? entry : entry.put("user", user);
  }

  public String name() {
    return name;
  }

  public synchronized Label label() {
    return Label.of(secrecy, taints.keySet());
  }

  /** Joins the label of some data. Call this before the data is handed to the agent. */
  public void join(Label label) {
    join(label, MIXED_SOURCES);
  }

  /** As {@link #join(Label)}, for the output of one session. */
  @SuppressWarnings("ReferenceEquality")
  public synchronized void join(Label label, Object session) {
    secrecy.addAll(label.secrecy());
    for (String taint : label.taints()) {
      taints.put(taint, taints.getOrDefault(taint, session) == session ? session : MIXED_SOURCES);
    }
  }

  public synchronized void declassify(Label tags) {
    secrecy.removeAll(tags.secrecy());
    taints.keySet().removeAll(tags.taints());
  }

  /** Returns why the conversation may not send anything to a tool now, in words for the agent. */
  Optional<String> flowViolation(ResolvedTool tool) {
    return flowViolation(tool, new Object());
  }

  /** As {@link #flowViolation(ResolvedTool)}, but a session's own taints do not bar it. */
  @SuppressWarnings("ReferenceEquality")
  public synchronized Optional<String> flowViolation(ResolvedTool tool, Object session) {
    List<String> fromOthers = new ArrayList<>();
    for (String taint : tool.definition().refusedTaints()) {
      if (taints.getOrDefault(taint, session) != session) {
        fromOthers.add(taint);
      }
    }
    return FlowRules.violation(tool, secrecy, fromOthers);
  }
}
