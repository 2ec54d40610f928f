package aegis.cli;

import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.RungDescriptor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Reports what each rung can do on this machine. */
@Command(
    name = "doctor",
    description = "Show each rung: what it enforces here, or why it is unusable and the fix.")
final class DoctorCommand extends Subcommand {
  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  int execute() {
    try (Aegis aegis = Installation.host()) {
      List<RungReport> rungs = aegis.rungs();
      if (json) {
        JsonPrinter.print(
            out -> {
              out.writeStringField("version", Aegis.version());
              out.writeStringField("plugins", Installation.plugins().toString());
              JsonPrinter.objects(out, "rungs", rungs, DoctorCommand::rungFields);
              JsonPrinter.objects(
                  out, "rejected", aegis.rejectedJars().entrySet(), DoctorCommand::jarFields);
            });
      } else {
        System.out.printf(
            "Aegis %s, with the plugins in %s%n", Aegis.version(), Installation.plugins());
        rungs.forEach(DoctorCommand::print);
        printRejected(aegis);
      }
      if (rungs.isEmpty()) {
        say(Installation.noRungs());
      }
    }
    return 0;
  }

  /**
   * Prints a rung's name and state, and returns a table of its mechanism and any cause of failure.
   */
  static Table printHeading(RungReport rung, String state) {
    RungDescriptor descriptor = rung.descriptor();
    Probe probe = rung.probe();
    System.out.printf("%n%s: %s%n", descriptor.name(), state);
    Table table =
        new Table()
            .add("mechanism", descriptor.mechanism())
            .add("assurance", descriptor.assurance());
    descriptor.machine().ifPresent(machine -> table.add("machine", machine));
    descriptor.programFormat().ifPresent(format -> table.add("programs", format));
    probe.reason().ifPresent(reason -> table.add("cause", reason).add("fix", probe.fix()));
    return table;
  }

  private static void print(RungReport rung) {
    RungDescriptor descriptor = rung.descriptor();
    Probe probe = rung.probe();
    Table table = printHeading(rung, rung.isUsable() ? "usable" : "not usable");
    if (rung.isUsable()) {
      table.add("provenance", descriptor.provenance()).addList("offers", rung.features());
      table.addEach("lacks here", describe(lacking(probe)));
      table.addList(
          "never offers",
          Feature.all().stream().filter(f -> !descriptor.features().contains(f)).toList());
    }
    table
        .addEach("note", notes(rung))
        .addEach("option", describe(descriptor.options()))
        .print("  ");
  }

  /** Adds a note if file locks do not work, because a tool gets no error then and may lose data. */
  private static List<String> notes(RungReport rung) {
    List<String> notes = new ArrayList<>(rung.probe().notes());
    List<Feature> offered = rung.features();
    if (offered.contains(Feature.FILE_GRANTS) && !offered.contains(Feature.FILE_LOCKS)) {
      notes.add(
          "locks on granted files do not hold against the host or other calls. A tool that needs"
              + " them can require "
              + Feature.FILE_LOCKS);
    }
    return notes;
  }

  static void printRejected(Aegis aegis) {
    aegis
        .rejectedJars()
        .forEach((jar, why) -> System.out.printf("%n%s: rejected%n  %s%n", jar, why));
  }

  private static List<String> describe(Map<String, String> entries) {
    return entries.entrySet().stream()
        .map(entry -> entry.getKey() + ": " + entry.getValue())
        .toList();
  }

  private static Map<String, String> lacking(Probe probe) {
    Map<String, String> byName = new TreeMap<>();
    probe.lacking().forEach((feature, why) -> byName.put(feature.name(), why));
    return byName;
  }

  private static JsonPrinter.Fields rungFields(RungReport rung) {
    return json -> {
      json.writeStringField("name", rung.descriptor().name());
      json.writeBooleanField("available", rung.isUsable());
      json.writeStringField("reason", rung.probe().reason().orElse(null));
      json.writeStringField("fix", rung.isUsable() ? null : rung.probe().fix());
      json.writeStringField("provenance", rung.descriptor().provenance());
      json.writeStringField("mechanism", rung.descriptor().mechanism());
      json.writeStringField("assurance", rung.descriptor().assurance());
      json.writeStringField("machine", rung.descriptor().machine().orElse(null));
      json.writeStringField("programs", rung.descriptor().programFormat().orElse("native"));
      JsonPrinter.strings(json, "features", rung.isUsable() ? rung.features() : List.of());
      JsonPrinter.table(json, "lacking", lacking(rung.probe()));
      JsonPrinter.strings(json, "notes", notes(rung));
      JsonPrinter.table(json, "options", rung.descriptor().options());
      JsonPrinter.strings(json, "jars", rung.jars());
    };
  }

  private static JsonPrinter.Fields jarFields(Map.Entry<Path, String> jar) {
    return json -> {
      json.writeStringField("file", jar.getKey().toString());
      json.writeStringField("reason", jar.getValue());
    };
  }
}
