package aegis.cli;

import aegis.api.Label;
import aegis.host.ToolReport;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** For each tag that can bar a tool: where it comes from, where it may go, and what it bars. */
final class FlowReport {
  private FlowReport() {}

  static void print(List<ToolReport> reports) {
    Set<String> secrecy = new TreeSet<>();
    Set<String> taints = new TreeSet<>();
    for (ToolReport report : reports) {
      secrecy.addAll(report.tool().label().secrecy());
      taints.addAll(report.tool().refusedTaints());
    }
    List<ToolReport> leaking = reports.stream().filter(ToolReport::canLeak).toList();
    Table table = new Table();
    for (String tag : secrecy) {
      Label held = Label.of(Set.of(tag), Set.of());
      table
          .add(
              "secrecy " + tag,
              "comes from",
              names(reports, r -> r.tool().label().secrecy().contains(tag)))
          .add("", "may leave by", names(leaking, r -> r.accepts(held)))
          .add("", "bars", names(reports, r -> !r.accepts(held)));
    }
    for (String tag : taints) {
      Label held = Label.of(Set.of(), Set.of(tag));
      table
          .add(
              "taint " + tag,
              "comes from",
              names(reports, r -> r.tool().label().taints().contains(tag)))
          .add("", "bars", names(reports, r -> !r.accepts(held)));
    }
    if (!leaking.isEmpty()) {
      table.add("untagged data", "may leave by", names(leaking, r -> true));
    }
    if (!leaking.isEmpty() || !secrecy.isEmpty() || !taints.isEmpty()) {
      System.out.println("\nWhat can flow where:");
      table.print("  ");
    }
    for (ToolReport report : reports) {
      report.warnings().forEach(text -> Subcommand.say("warning: " + report.tool() + ": " + text));
    }
    for (String tag : taints) {
      if (reports.stream().noneMatch(report -> report.tool().label().taints().contains(tag))) {
        Subcommand.say(
            "warning: refuse-taints names " + tag + ", which no tool gives. Check its spelling");
      }
    }
  }

  private static String names(List<ToolReport> reports, Predicate<ToolReport> chosen) {
    List<String> names = reports.stream().filter(chosen).map(r -> r.tool().name()).toList();
    return names.isEmpty() ? "(no tool)" : String.join(", ", names);
  }
}
