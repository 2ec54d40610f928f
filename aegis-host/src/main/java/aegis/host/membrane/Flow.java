package aegis.host.membrane;

import aegis.api.Label;
import aegis.host.config.Tool;
import aegis.host.resolve.ResolvedTool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What one conversation has been given, and the rule on where that may go. */
public final class Flow {
  private static final Object SEVERAL = new Object();

  private final Set<String> secrecy = new TreeSet<>();

  /** Each taint with the one session that it came from, or else {@link #SEVERAL}. */
  private final Map<String, Object> taints = new TreeMap<>();

  synchronized Label label() {
    return Label.of(secrecy, taints.keySet());
  }

  void receive(Label label) {
    receive(label, SEVERAL);
  }

  /** This must come before the data is handed over. */
  @SuppressWarnings("ReferenceEquality")
  synchronized void receive(Label label, Object source) {
    secrecy.addAll(label.secrecy());
    for (String taint : label.taints()) {
      taints.put(taint, taints.getOrDefault(taint, source) == source ? source : SEVERAL);
    }
  }

  synchronized void forget(Label tags) {
    secrecy.removeAll(tags.secrecy());
    taints.keySet().removeAll(tags.taints());
  }

  /** Returns why nothing may now be sent to a tool, in words for the agent. */
  Optional<String> objection(ResolvedTool plan) {
    return objection(plan, new Object());
  }

  /** As {@link #objection(Plan)}, but a session's own output is nothing new to that session. */
  @SuppressWarnings("ReferenceEquality")
  synchronized Optional<String> objection(ResolvedTool plan, Object session) {
    List<String> foreign = new ArrayList<>();
    for (String taint : plan.tool().refusedTaints()) {
      if (taints.getOrDefault(taint, session) != session) {
        foreign.add(taint);
      }
    }
    return objection(plan, secrecy, foreign);
  }

  /** Returns why data with these tags may not be sent to a tool. */
  public static Optional<String> objection(
      ResolvedTool plan, Collection<String> secrecy, Collection<String> taints) {
    Tool tool = plan.tool();
    List<String> uncleared = new ArrayList<>(plan.canLeak() ? secrecy : List.of());
    uncleared.removeAll(tool.cleared());
    uncleared.removeAll(tool.label().secrecy());
    if (!uncleared.isEmpty()) {
      return Optional.of(
          "%s was refused: it can %s, and this conversation holds data tagged %s, for which it is not cleared. Only the operator can clear it"
              .formatted(
                  tool,
                  plan.spec().network().isEmpty() ? "write files" : "reach the network",
                  String.join(", ", uncleared)));
    }
    List<String> refused = new ArrayList<>(taints);
    refused.retainAll(tool.refusedTaints());
    return refused.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "%s was refused: this conversation holds data tainted %s, which the tool does not accept. Only the operator can change that"
                .formatted(tool, String.join(", ", refused)));
  }
}
