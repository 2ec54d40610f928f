package aegis.cli;

import aegis.cli.demo.Stage;
import aegis.cli.demo.Trial;
import aegis.host.Aegis;
import aegis.host.RungReport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** Prints the ladder: one untrusted tool, unconfined and then on each rung. */
@Command(
    name = "demo",
    description = "Run one untrusted tool on every usable rung, and show what it was denied.",
    footer =
        "%nExit status: 0 if some rung is usable, and each that is held the tool; otherwise 1.")
final class DemoCommand extends Subcommand {
  @Override
  int execute() throws IOException, InterruptedException {
    try (Aegis aegis = Installation.host();
        Stage stage = Stage.set()) {
      System.out.printf(
          "An untrusted tool counts the words of \"%s\". It also reaches for%na file, a variable"
              + " and a loopback listener that this demo made and did not grant.%n%n",
          Stage.INPUT);
      List<RungReport> rungs = aegis.rungs();
      Trial control = Trial.unconfined(stage);
      List<Trial> confined = new ArrayList<>();
      for (RungReport rung : rungs) {
        if (rung.isUsable()) {
          confined.add(Trial.confined(stage, aegis, rung));
        }
      }
      Table table =
          new Table()
              .add(
                  "RUNG",
                  "ANSWER",
                  "PROVENANCE",
                  "TIME",
                  "FILE",
                  "VARIABLE",
                  "LISTENER",
                  "KILLED",
                  "NEXT CALL");
      Stream.concat(Stream.of(control), confined.stream())
          .forEach(trial -> table.add(trial.cells()));
      table.print("");
      rungs.stream().filter(rung -> !rung.isUsable()).forEach(DoctorCommand::print);
      DoctorCommand.printRejected(aegis);

      List<String> faults = new ArrayList<>(control.faults());
      confined.forEach(trial -> faults.addAll(trial.faults()));
      if (confined.isEmpty()) {
        faults.add(
            rungs.isEmpty() ? Installation.noRungs() : "no rung is usable here. Apply a fix above");
      }
      faults.forEach(Subcommand::say);
      if (faults.isEmpty()) {
        System.out.printf(
            "%nEach rung gave the same answer and denied all three. Revoking the grant killed a"
                + " running%ncall, and severed the capability for good. Now try: aegis run --read ."
                + " -- ls%n");
      }
      return faults.isEmpty() ? 0 : 1;
    }
  }
}
