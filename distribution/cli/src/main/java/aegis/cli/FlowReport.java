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

/** For each tag that can bar a tool: where it comes from, where it may go, and what it bars. */
final class FlowReport {
  /** A secrecy tag bars every tool that does not name it, so these lists would be quadratic. */
  private static final int MAX_BARRED_NAMES = 10;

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
              .add("", "bars", barred(tag, leaking, leaking.size() - exits.size()));
        });
    refusing.forEach(
        (tag, barred) ->
            table
                .add("taint " + tag, "comes from", names(taints.getOrDefault(tag, List.of())))
                .add("", "bars", names(barred)));
    if (!leaking.isEmpty()) {
      table.add("untagged data", "may leave by", names(leaking));
    }
    if (!leaking.isEmpty() || !secrecy.isEmpty() || !refusing.isEmpty()) {
      System.out.printf("%nWhat can flow where:%n");
      table.print("  ");
    }
    Set<String> said = new HashSet<>();
    for (ToolReport report : reports) {
      report.warnings().stream()
          .filter(said::add)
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

  private static String barred(String tag, List<ToolReport> leaking, int count) {
    if (count > MAX_BARRED_NAMES) {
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
