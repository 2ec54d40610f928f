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
import picocli.CommandLine.Command;

/** Prints the ladder: one untrusted tool, unconfined and then on each rung. */
@Command(
    name = "demo",
    description = "Run one untrusted tool on every usable rung, and show what it was denied.",
    footer =
        "%nExit status: 0 if some rung is usable, and each that is held the tool; otherwise 1.")
final class DemoCommand extends Subcommand {
  /** The shipped rungs, from the lowest up. Any other comes after them. */
  private static final List<String> LADDER =
      List.of(
          "process-landlock",
          "process",
          "container",
          "gvisor",
          "microvm-emulated",
          "microvm",
          "firecracker",
          "sel4");

  @Override
  int execute() throws IOException, InterruptedException {
    try (Aegis aegis = Installation.host();
        DemoSetup stage = DemoSetup.set()) {
      System.out.printf(
          "An untrusted tool counts the words of \"%s\". It also reaches for%na file, a variable"
              + " and a loopback listener that this demo made and did not grant.%n%n",
          DemoSetup.INPUT);
      List<RungReport> rungs =
          aegis.rungs().stream().sorted(Comparator.comparingInt(DemoCommand::height)).toList();
      List<RungReport> shown =
          rungs.stream()
              .filter(rung -> rung.isUsable() && DemoSetup.hasToolFor(rung.descriptor()))
              .toList();
      List<DemoRun> trials = new ArrayList<>(List.of(DemoRun.unconfined(stage)));
      for (RungReport rung : shown) {
        trials.add(DemoRun.confined(stage, aegis, rung));
      }
      printTrials(trials);
      printMechanisms(shown);
      rungs.stream().filter(rung -> !shown.contains(rung)).forEach(DemoCommand::printAbsent);
      DoctorCommand.printRejected(aegis);

      List<String> faults = new ArrayList<>();
      trials.forEach(trial -> faults.addAll(trial.faults()));
      if (shown.isEmpty()) {
        faults.add(
            rungs.isEmpty() ? Installation.noRungs() : "no rung is usable here. Apply a fix above");
      }
      faults.forEach(Subcommand::say);
      if (faults.isEmpty()) {
        printConclusion(shown.stream().map(rung -> rung.descriptor().name()).toList());
      }
      return faults.isEmpty() ? 0 : 1;
    }
  }

  private static int height(RungReport rung) {
    int place = LADDER.indexOf(rung.descriptor().name());
    return place < 0 ? LADDER.size() : place;
  }

  private static void printTrials(List<DemoRun> trials) {
    Table table =
        new Table()
            .add(
                "RUNG,ANSWER,PROVENANCE,TIME,FILE,VARIABLE,LISTENER,KILLED,NEXT CALL"
                    .split(",", -1));
    trials.forEach(trial -> table.add(trial.cells()));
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

  private static void printAbsent(RungReport rung) {
    Table table = DoctorCommand.heading(rung, rung.isUsable() ? "not shown" : "not usable");
    if (rung.isUsable()) {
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
