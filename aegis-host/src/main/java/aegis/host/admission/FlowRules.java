package aegis.host.admission;

import aegis.host.config.Tool;
import aegis.host.resolve.ResolvedTool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** The two rules on where labelled data may go. */
public final class FlowRules {
  private FlowRules() {}

  /** Returns why data with these tags may not be sent to a tool, in words for the agent. */
  public static Optional<String> violation(
      ResolvedTool resolved, Collection<String> secrecy, Collection<String> taints) {
    Tool tool = resolved.definition();
    List<String> uncleared = new ArrayList<>(resolved.canLeak() ? secrecy : List.of());
    uncleared.removeAll(tool.cleared());
    uncleared.removeAll(tool.label().secrecy());
    if (!uncleared.isEmpty()) {
      return Optional.of(
          "%s was refused: it can %s, and this conversation holds data tagged %s, for which it is not cleared. Only the operator can clear it"
              .formatted(
                  tool,
                  resolved.canSend() ? "reach the network" : "write files",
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
