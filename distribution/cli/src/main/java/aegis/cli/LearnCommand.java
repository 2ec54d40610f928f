package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.cli.grants.GrantAdvisor;
import aegis.cli.grants.GrantListing;
import aegis.cli.grants.MissingGrant;
import aegis.cli.relay.RelayResult;
import aegis.cli.relay.SessionRelay;
import aegis.cli.relay.StandardInput;
import aegis.cli.relay.StandardOutput;
import aegis.cli.relay.TerminationSignals;
import aegis.cli.terminal.ControlCodes;
import aegis.cli.terminal.EscapingOutputStream;
import aegis.host.Aegis;
import aegis.host.CallReport;
import aegis.host.ToolReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs a command confined, and reports the grants that it lacked. Only the user grants any. */
@Command(
    name = "learn",
    description = "Run one command confined, and print the grants that it was missing.",
    customSynopsis = "aegis learn [OPTIONS] -- COMMAND [ARGUMENT...]",
    footer = {
      "%nThe command's own output goes to stderr. On a terminal, each missing grant is offered, and"
          + " the command runs again with those that you accept.",
      "%nExit status: 0 if the command ran, whether or not it succeeded, and otherwise 1."
    })
final class LearnCommand extends Subcommand {
  /** How one run ended, as an exit status, and what it lacked. */
  private record Trial(int status, List<MissingGrant> missing, boolean interrupted) {}

  private static final int NOT_FOUND = 127;

  @Mixin private ToolFlags flags = new ToolFlags();
  @Mixin private CommandWords command = new CommandWords();

  @Option(
      names = "--json",
      description = "Print the missing grants as one JSON object, and ask nothing.")
  private boolean json;

  private final List<MissingGrant> accepted = new ArrayList<>();
  private final List<MissingGrant> declined = new ArrayList<>();

  @Override
  int execute() throws IOException, InterruptedException {
    boolean asks = !json && StandardInput.isTerminal();
    BufferedReader answers = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (Aegis aegis = Installation.host()) {
      Trial trial = run(aegis, asks);
      while (asks
          && trial.status() != 0
          && !trial.interrupted()
          && offer(trial.missing(), answers)) {
        say("running the command again");
        trial = run(aegis, true);
      }
      if (json) {
        printJson(trial);
      } else {
        print(trial);
      }
      return trial.interrupted() ? 1 : 0;
    }
  }

  private Trial run(Aegis aegis, boolean asks) throws IOException, InterruptedException {
    Tool.Builder builder = flags.addTo(command.builder(flags.image())).reportAccess();
    accepted.forEach(grant -> grant.addTo(builder));
    Tool tool = builder.build();
    for (String variable : tool.hostVariables().values()) {
      ArgumentEncoding.requireVariable(variable);
    }
    ToolReport resolved = aegis.check(List.of(tool)).get(0);
    GrantAdvisor advisor = new GrantAdvisor(resolved, aegis.state());
    if (resolved.problem().isPresent() && !resolved.unseenInstallFolders().isEmpty()) {
      say(String.valueOf(resolved.problem().get().getMessage()));
      return new Trial(NOT_FOUND, advisor.missing(List.of(), false), false);
    }
    RelayResult result;
    try (Grant grant = aegis.grant(tool)) {
      Request request = Request.empty().withJoinedOutput();
      // With control codes, the command could hide or rewrite the questions that follow.
      OutputStream output =
          asks ? new EscapingOutputStream(StandardOutput.err()) : StandardOutput.err();
      result =
          asks
              ? SessionRelay.runWithoutInput(grant, request, output, output)
              : SessionRelay.run(grant, request, output, output);
    }
    TerminationSignals.exitOnTermination();
    Outcome outcome = result.outcome();
    CallReport report = aegis.report(outcome);
    if (outcome instanceof Outcome.Refused
        || (outcome instanceof Outcome.Failed && resolved.unseenInstallFolders().isEmpty())) {
      throw new ConfigException(report.detail());
    }
    report.notes().forEach(Subcommand::say);
    if (!(outcome instanceof Outcome.Completed)) {
      say(report.detail());
    }
    return new Trial(
        report.exitStatus(),
        advisor.missing(report.attempts(), outcome.succeeded()),
        result.signal().isPresent());
  }

  /** Asks about each grant that the user has not declined yet. Tells whether any was accepted. */
  private boolean offer(List<MissingGrant> missing, BufferedReader answers) throws IOException {
    boolean anyAccepted = false;
    for (MissingGrant grant : missing) {
      if (declined.contains(grant) || accepted.contains(grant)) {
        continue;
      }
      String question =
          grant
              .danger()
              .map(
                  reason ->
                      "%s is dangerous: %s. To grant it, type yes: "
                          .formatted(grant.asFlag(), reason))
              .orElse("grant " + grant.asFlag() + "? [y/N] ");
      System.err.print("aegis: " + ControlCodes.escape(question));
      System.err.flush();
      String answer = String.valueOf(answers.readLine()).strip();
      boolean yes =
          answer.equalsIgnoreCase("yes")
              || (answer.equalsIgnoreCase("y") && grant.danger().isEmpty());
      if (yes) {
        // A grant to read inside one to write would keep that part read-only.
        accepted.removeIf(
            earlier -> grant.key() == MissingGrant.Key.WRITE && isInside(earlier, grant));
        anyAccepted = true;
      }
      (yes ? accepted : declined).add(grant);
    }
    return anyAccepted;
  }

  private static boolean isInside(MissingGrant inner, MissingGrant outer) {
    return inner.key() != MissingGrant.Key.NETWORK
        && Path.of(inner.target()).startsWith(outer.target());
  }

  private void print(Trial trial) {
    String ending =
        trial.status() == 0
            ? "The command succeeded"
            : "The command ended with status " + trial.status();
    if (!accepted.isEmpty()) {
      System.out.println(ending + ", with the grants that you accepted.");
      GrantListing.print(accepted, System.out);
    }
    if (!trial.missing().isEmpty()) {
      System.out.println(
          (accepted.isEmpty() ? ending + ", and" : "It still")
              + " lacked these grants"
              + (trial.status() == 0
                  ? ", which it may not need."
                  : ". With them, it may reach for more."));
      GrantListing.print(trial.missing(), System.out);
    } else if (accepted.isEmpty()) {
      System.out.println(ending + ", and lacked no grant of a file or a host.");
    }
  }

  private static void printJson(Trial trial) {
    JsonPrinter.print(
        out -> {
          for (MissingGrant.Key key : MissingGrant.Key.values()) {
            JsonPrinter.strings(out, key.toString(), GrantListing.targets(trial.missing(), key));
          }
          JsonPrinter.objects(
              out,
              "dangerous",
              trial.missing().stream().filter(grant -> grant.danger().isPresent()).toList(),
              grant ->
                  each -> {
                    each.writeStringField("grant", grant.key().toString());
                    each.writeStringField("target", grant.target());
                    each.writeStringField("reason", grant.danger().orElseThrow());
                  });
          out.writeNumberField("status", trial.status());
        });
  }
}
