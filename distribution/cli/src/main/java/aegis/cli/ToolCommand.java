package aegis.cli;

import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.cli.relay.OneShotRelay;
import aegis.cli.relay.RelayResult;
import aegis.cli.relay.SessionRelay;
import aegis.cli.relay.StandardOutput;
import aegis.host.Aegis;
import aegis.host.CallReport;
import aegis.host.RungReport;
import aegis.host.ToolReport;
import aegis.host.config.CommandException;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import picocli.CommandLine.Option;

/** Runs one tool on this process's standard streams, and exits with the tool's status. */
abstract class ToolCommand extends Subcommand {
  static final String HELP_FOOTER =
      "%nOn a rung that has no sessions, stdin is read first, up to "
          + OneShotRelay.MAX_INPUT_MIB
          + "MiB, and the output comes at the end. The limits are then those of --json, and a"
          + " signal kills the tool.%n%nExit status: the tool's own; 128+n after signal n; 124 when"
          + " a limit ended it; 125 when Aegis refused or failed; 126 not executable; 127 not"
          + " found.";

  private static final int NOT_RUN = 125;
  private static final int NOT_EXECUTABLE = 126;
  private static final int NOT_FOUND = 127;
  private static final int SIGNAL_BASE = 128;
  private static final int BROKEN_PIPE = SIGNAL_BASE + 13;

  @Option(
      names = "--json",
      description = "Collect the output, and print the outcome as one JSON object.")
  private boolean json;

  abstract Tool tool() throws IOException;

  Request request() {
    return Request.empty();
  }

  /** Tells whether the default time and output limits of a one-shot call apply to a session too. */
  boolean usesDefaultLimits() {
    return json;
  }

  /** Called when the tool has exited with a code other than 0, unless the output is JSON. */
  void adviseAfterFailure(RungReport rung) {}

  @Override
  final int execute() throws IOException, InterruptedException {
    Tool tool = tool();
    Request request =
        !json && StandardOutput.areJoined() ? request().withJoinedOutput() : request();
    for (String variable : tool.hostVariables().values()) {
      ArgumentEncoding.requireVariable(variable);
    }
    try (Aegis aegis = Installation.host()) {
      Grant grant = aegis.grant(tool);
      ToolReport resolved = aegis.check(List.of(tool)).get(0);
      if (tool.workspace().isUsed()) {
        RelayedRun run = new RelayedRun(aegis, resolved, json);
        int status = run.run(grant.capability(), request, usesDefaultLimits());
        if (run.exitedWithError()) {
          resolved.notes().forEach(note -> say("note: " + note));
        }
        return status;
      }
      ByteArrayOutputStream stdout = new ByteArrayOutputStream();
      ByteArrayOutputStream stderr = new ByteArrayOutputStream();
      RelayResult result =
          json
              ? relay(grant, resolved, request, stdout, stderr)
              : relay(grant, resolved, request, StandardOutput.out(), StandardOutput.err());
      Outcome outcome = result.outcome();
      CallReport report = aegis.report(outcome);
      if (json) {
        JsonPrinter.print(
            new OutcomeJson(outcome, report, stdout.toByteArray(), stderr.toByteArray()));
      }
      report.notes().forEach(Subcommand::say);
      int status = report.exitStatus();
      if (result.signal().isPresent()) {
        boolean toolFailed = outcome instanceof Outcome.Completed && status != 0;
        return toolFailed ? status : SIGNAL_BASE + result.signal().getAsInt();
      }
      if (result.streamError().isPresent()) {
        say(result.streamError().get());
        return NOT_RUN;
      }
      if (!(outcome instanceof Outcome.Completed)) {
        say(report.detail());
      }
      if (status != 0 && status != BROKEN_PIPE) {
        resolved.notes().forEach(note -> say("note: " + note));
        if (!json && outcome instanceof Outcome.Completed exited && exited.exitCode().isPresent()) {
          resolved.rung().ifPresent(this::adviseAfterFailure);
        }
      }
      return status;
    }
  }

  private RelayResult relay(
      Grant grant, ToolReport resolved, Request request, OutputStream stdout, OutputStream stderr)
      throws IOException, InterruptedException {
    if (resolved.rung().filter(rung -> !rung.features().contains(Feature.SESSIONS)).isPresent()) {
      return OneShotRelay.run(grant, request, stdout, stderr, Subcommand::say);
    }
    Grant limited = usesDefaultLimits() ? withDefaultLimits(grant, resolved) : grant;
    return SessionRelay.run(limited, request, stdout, stderr);
  }

  /** A session has no default time or output limit, so this adds them by delegation. */
  private static Grant withDefaultLimits(Grant grant, ToolReport resolved) {
    Limits all = resolved.limits();
    Limits time = all.time().map(Limits.unset()::withTime).orElse(Limits.unset());
    Limits both = all.output().map(time::withOutput).orElse(time);
    return grant.capability().delegate(Restriction.none().withLimits(both));
  }

  @Override
  final int failed(String message, Throwable cause) {
    reportNotRun(cause instanceof ConfigException ? "refused" : "failed", message);
    if (cause instanceof CommandException command) {
      return command.found() ? NOT_EXECUTABLE : NOT_FOUND;
    }
    return NOT_RUN;
  }

  @Override
  final int misused(String message) {
    reportNotRun("refused", message);
    return NOT_RUN;
  }

  private void reportNotRun(String outcome, String message) {
    say(message);
    if (json) {
      try {
        JsonPrinter.print(OutcomeJson.withoutCall(outcome, message));
      } catch (ConfigException unwritable) {
        // The message is already on stderr, and the exit status reports the failure.
      }
    }
  }
}
