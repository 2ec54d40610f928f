package aegis.cli;

import aegis.cli.demo.DemoRun;
import aegis.cli.demo.DemoSetup;
import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.spi.RungDescriptor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;

/** Runs one untrusted tool unconfined and then on each rung, and prints the results. */
@Command(
    name = "demo",
    description = "Run one untrusted tool on every usable rung, and show what it was denied.",
    footer =
        "%nExit status: 0 if some rung is usable, and every usable rung confined the tool;"
            + " otherwise 1.")
final class DemoCommand extends Subcommand {
  /** The shipped rungs, in display order, weakest first. Other rungs are shown after them. */
  private static final List<String> RUNG_ORDER =
      List.of(
          "process-landlock",
          "process",
          "container",
          "kubernetes",
          "gvisor",
          "microvm-emulated",
          "microvm",
          "firecracker",
          "sel4");

  @Override
  int execute() throws IOException, InterruptedException {
    try (Aegis aegis = Installation.host();
        DemoSetup setup = DemoSetup.create()) {
      System.out.printf(
          "An untrusted tool counts the words of \"%s\". It also reaches for%na file, a variable"
              + " and a loopback listener that this demo made and did not grant.%n%n",
          DemoSetup.INPUT);
      List<RungReport> rungs =
          aegis.rungs().stream().sorted(Comparator.comparingInt(DemoCommand::position)).toList();
      List<RungReport> shown =
          rungs.stream()
              .filter(rung -> rung.isUsable() && DemoSetup.hasToolFor(rung.descriptor()))
              .toList();
      List<DemoRun> runs = new ArrayList<>(List.of(DemoRun.unconfined(setup)));
      for (RungReport rung : shown) {
        runs.add(DemoRun.confined(setup, aegis, rung));
      }
      printRuns(runs);
      printMechanisms(shown);
      rungs.stream().filter(rung -> !shown.contains(rung)).forEach(DemoCommand::printSkipped);
      DoctorCommand.printRejected(aegis);

      List<String> problems = new ArrayList<>();
      runs.forEach(run -> problems.addAll(run.problems()));
      if (shown.isEmpty()) {
        problems.add(
            rungs.isEmpty() ? Installation.noRungs() : "no rung is usable here. Apply a fix above");
      }
      problems.forEach(Subcommand::say);
      if (problems.isEmpty()) {
        printConclusion(shown.stream().map(rung -> rung.descriptor().name()).toList());
      }
      return problems.isEmpty() ? 0 : 1;
    }
  }

  private static int position(RungReport rung) {
    int index = RUNG_ORDER.indexOf(rung.descriptor().name());
    return index < 0 ? RUNG_ORDER.size() : index;
  }

  private static void printRuns(List<DemoRun> runs) {
    Table table =
        new Table()
            .add(
                "RUNG,ANSWER,PROVENANCE,TIME,FILE,VARIABLE,LISTENER,KILLED,NEXT CALL"
                    .split(",", -1));
    runs.forEach(run -> table.add(run.cells()));
    table.print("");
  }

  private static void printMechanisms(List<RungReport> rungs) {
    Table table = new Table().add("").add("RUNG", "MECHANISM, AND ITS ASSURANCE");
    for (RungReport rung : rungs) {
      RungDescriptor descriptor = rung.descriptor();
      table.add(descriptor.name(), descriptor.mechanism()).add("", "  " + descriptor.assurance());
    }
    if (!rungs.isEmpty()) {
      table.print("");
    }
  }

  private static void printSkipped(RungReport rung) {
    Table table = DoctorCommand.printHeading(rung, rung.isUsable() ? "not shown" : "not usable");
    Optional<String> format = rung.descriptor().programFormat();
    if (rung.isUsable() && format.isPresent()) {
      table.add("cause", "it runs " + format.get() + " programs, and the demo's tool is native");
    } else if (rung.isUsable()) {
      String machine = rung.descriptor().machine().orElseThrow();
      table.add(
          "cause",
          "Aegis was built with no compiler for " + machine + ", so it lacks the demo's tool");
      table.add(
          "fix",
          "Install %s-linux-gnu-gcc with its C library, and build Aegis again".formatted(machine));
    }
    table.print("  ");
  }

  private static void printConclusion(List<String> rungs) {
    System.out.printf(
        "%nEach rung that ran gave the same answer and denied all three. Revoking the grant killed"
            + " a%nrunning call, and severed the capability for good. Now try: aegis run %s--read ."
            + " -- ls%n",
        rungs.contains("process") ? "" : "--rung " + rungs.get(0) + " ");
  }
}
