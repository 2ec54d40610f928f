package aegis.cli;

import aegis.api.Label;
import aegis.host.ToolReport;
import aegis.host.config.Tool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Prints, for each tag that can cause a refusal, the tools that produce it, the tools that may send
 * it out, and the tools that it blocks.
 */
final class FlowReport {
  /**
   * A secrecy tag blocks every tool that does not name it, so full lists would grow quadratically.
   */
  private static final int MAX_BLOCKED_NAMES = 10;

  private FlowReport() {}

  static void print(List<ToolReport> reports) {
    List<ToolReport> leaking = reports.stream().filter(ToolReport::canLeak).toList();
    Map<String, List<ToolReport>> secrecy = byTag(reports, tool -> tool.label().secrecy());
    Map<String, List<ToolReport>> cleared = byTag(leaking, FlowReport::namedSecrecy);
    Map<String, List<ToolReport>> taints = byTag(reports, tool -> tool.label().taints());
    Map<String, List<ToolReport>> refusing = byTag(reports, Tool::refusedTaints);
    Table table = new Table();
    secrecy.forEach(
        (tag, sources) -> {
          List<ToolReport> exits = cleared.getOrDefault(tag, List.of());
          table
              .add("secrecy " + tag, "comes from", names(sources))
              .add("", "may leave by", names(exits))
              .add("", "bars", blocked(tag, leaking, leaking.size() - exits.size()));
        });
    refusing.forEach(
        (tag, blocked) ->
            table
                .add("taint " + tag, "comes from", names(taints.getOrDefault(tag, List.of())))
                .add("", "bars", names(blocked)));
    if (!leaking.isEmpty()) {
      table.add("untagged data", "may leave by", names(leaking));
    }
    if (!leaking.isEmpty() || !secrecy.isEmpty() || !refusing.isEmpty()) {
      System.out.printf("%nWhat can flow where:%n");
      table.print("  ");
    }
    Set<String> printed = new HashSet<>();
    for (ToolReport report : reports) {
      report.warnings().stream()
          .filter(printed::add)
          .forEach(text -> Subcommand.say("warning: " + text));
    }
    for (String tag : refusing.keySet()) {
      if (!taints.containsKey(tag)) {
        Subcommand.say(
            "warning: refuse-taints names " + tag + ", which no tool gives. Check its spelling");
      }
    }
  }

  private static List<String> namedSecrecy(Tool tool) {
    return Stream.concat(tool.label().secrecy().stream(), tool.cleared().stream())
        .distinct()
        .toList();
  }

  private static Map<String, List<ToolReport>> byTag(
      List<ToolReport> reports, Function<Tool, Collection<String>> tags) {
    Map<String, List<ToolReport>> byTag = new TreeMap<>();
    for (ToolReport report : reports) {
      for (String tag : tags.apply(report.tool())) {
        byTag.computeIfAbsent(tag, unused -> new ArrayList<>()).add(report);
      }
    }
    return byTag;
  }

  private static String blocked(String tag, List<ToolReport> leaking, int count) {
    if (count > MAX_BLOCKED_NAMES) {
      return "(the " + count + " other tools with a write or network grant)";
    }
    Label held = Label.of(Set.of(tag), Set.of());
    return names(leaking.stream().filter(report -> !report.accepts(held)).toList());
  }

  private static String names(List<ToolReport> reports) {
    List<String> names = reports.stream().map(report -> report.tool().name()).toList();
    return names.isEmpty() ? "(no tool)" : String.join(", ", names);
  }
}
