package aegis.cli;

import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.cli.relay.StandardOutput;
import aegis.cli.relay.StdioRelay;
import aegis.host.Aegis;
import aegis.host.CallReport;
import aegis.host.ToolReport;
import aegis.host.config.CommandException;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Option;

/** Runs one tool between this process's streams, and exits as the tool did. */
abstract class ToolCommand extends Subcommand {
  static final String STATUSES =
      "%nExit status: the tool's own; 128+n after signal n; 124 when a limit ended it; 125 when"
          + " Aegis refused or failed; 126 not executable; 127 not found.";

  private static final int NOT_RUN = 125;
  private static final int NOT_EXECUTABLE = 126;
  private static final int NOT_FOUND = 127;
  private static final int SIGNALLED = 128;
  private static final int BROKEN_PIPE = SIGNALLED + 13;

  @Option(
      names = "--json",
      description = "Collect the output, and print the outcome as one JSON object.")
  private boolean json;

  abstract Tool tool() throws IOException;

  Request request() {
    return Request.empty();
  }

  /** Tells whether the default time and output limits hold. */
  boolean isOneShot() {
    return json;
  }

  @Override
  final int execute() throws IOException, InterruptedException {
    Tool tool = tool();
    Request request = request();
    for (String variable : tool.hostVariables().values()) {
      ArgumentEncoding.requireVariable(variable);
    }
    try (Aegis aegis = Installation.host()) {
      Grant grant = grant(aegis, tool);
      ByteArrayOutputStream stdout = new ByteArrayOutputStream();
      ByteArrayOutputStream stderr = new ByteArrayOutputStream();
      StdioRelay.Ending ending =
          json
              ? StdioRelay.run(grant, request, stdout, stderr)
              : StdioRelay.run(grant, request, StandardOutput.out(), StandardOutput.err());
      Outcome outcome = ending.outcome();
      CallReport report = aegis.report(outcome);
      if (json) {
        JsonPrinter.print(
            new OutcomeJson(outcome, report, stdout.toByteArray(), stderr.toByteArray()));
      }
      report.notes().forEach(Subcommand::say);
      int status = report.exitStatus();
      if (ending.signal().isPresent()) {
        boolean toolsOwn = outcome instanceof Outcome.Completed && status != 0;
        return toolsOwn ? status : SIGNALLED + ending.signal().getAsInt();
      }
      if (ending.loss().isPresent()) {
        say(ending.loss().get());
        return NOT_RUN;
      }
      if (!(outcome instanceof Outcome.Completed)) {
        say(report.detail());
      }
      if (status != 0 && status != BROKEN_PIPE) {
        describe(aegis, tool).notes().forEach(note -> say("note: " + note));
      }
      return status;
    }
  }

  /** A session has no default time or output limit, so a one-shot call takes them by delegation. */
  private Grant grant(Aegis aegis, Tool tool) {
    Grant grant = aegis.grant(tool);
    if (!isOneShot()) {
      return grant;
    }
    Limits all = describe(aegis, tool).limits();
    Limits time = all.time().map(Limits.unset()::withTime).orElse(Limits.unset());
    Limits both = all.output().map(time::withOutput).orElse(time);
    return grant.capability().delegate(Restriction.none().withLimits(both));
  }

  private static ToolReport describe(Aegis aegis, Tool tool) {
    return aegis.check(List.of(tool)).get(0);
  }

  @Override
  final int stopped(String message, Throwable cause) {
    notRun(cause instanceof ConfigException ? "refused" : "failed", message);
    if (cause instanceof CommandException command) {
      return command.found() ? NOT_EXECUTABLE : NOT_FOUND;
    }
    return NOT_RUN;
  }

  @Override
  final int misused(String message) {
    notRun("refused", message);
    return NOT_RUN;
  }

  private void notRun(String outcome, String message) {
    say(message);
    if (json) {
      try {
        JsonPrinter.print(OutcomeJson.withoutCall(outcome, message));
      } catch (ConfigException unwritable) {
        // The message is on stderr, and the status says the rest.
      }
    }
  }
}
