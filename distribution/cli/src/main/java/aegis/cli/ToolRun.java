package aegis.cli;

import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.cli.relay.OneShotRelay;
import aegis.cli.relay.RelayResult;
import aegis.cli.relay.SessionRelay;
import aegis.cli.relay.StandardStreams;
import aegis.host.Aegis;
import aegis.host.CallReport;
import aegis.host.ToolReport;
import aegis.host.config.CommandException;
import aegis.host.config.ConfigException;
import aegis.spi.Feature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/**
 * Relays one granted tool to a command's streams, and reports how it ended. The daemon shares it.
 */
final class ToolRun {
  static final int NOT_RUN = 125;

  private static final int NOT_EXECUTABLE = 126;
  private static final int NOT_FOUND = 127;
  private static final int SIGNAL_BASE = 128;
  private static final int BROKEN_PIPE = SIGNAL_BASE + 13;

  private final ToolCommand command;
  private final StandardStreams streams;
  private final Consumer<String> messages;

  ToolRun(ToolCommand command, StandardStreams streams, Consumer<String> messages) {
    this.command = command;
    this.streams = streams;
    this.messages = messages;
  }

  /** Returns the exit status. */
  int run(Aegis host, Grant grant, ToolReport resolved, Request request)
      throws IOException, InterruptedException {
    boolean json = command.printsJson();
    ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    ByteArrayOutputStream stderr = new ByteArrayOutputStream();
    RelayResult result =
        json
            ? relay(grant, resolved, request, stdout, stderr)
            : relay(grant, resolved, request, streams.out(), streams.err());
    Outcome outcome = result.outcome();
    CallReport report = host.report(outcome);
    if (json) {
      JsonPrinter.print(
          new OutcomeJson(outcome, report, stdout.toByteArray(), stderr.toByteArray()),
          streams.out());
    }
    report.notes().forEach(messages);
    int status = report.exitStatus();
    if (result.signal().isPresent()) {
      boolean toolFailed = outcome instanceof Outcome.Completed && status != 0;
      return toolFailed ? status : SIGNAL_BASE + result.signal().getAsInt();
    }
    if (result.streamError().isPresent()) {
      messages.accept(result.streamError().get());
      return NOT_RUN;
    }
    if (!(outcome instanceof Outcome.Completed)) {
      messages.accept(report.detail());
    }
    if (status != 0 && status != BROKEN_PIPE) {
      resolved.notes().forEach(note -> messages.accept("note: " + note));
      if (!json && outcome instanceof Outcome.Completed exited && exited.exitCode().isPresent()) {
        resolved.rung().flatMap(command::adviceAfterFailure).ifPresent(messages);
      }
    }
    return status;
  }

  private RelayResult relay(
      Grant grant, ToolReport resolved, Request request, OutputStream stdout, OutputStream stderr)
      throws IOException, InterruptedException {
    if (!hasSessions(resolved)) {
      return OneShotRelay.run(grant, request, stdout, stderr, messages);
    }
    Grant limited = command.usesDefaultLimits() ? withDefaultLimits(grant, resolved) : grant;
    return SessionRelay.run(streams, limited, request, stdout, stderr);
  }

  /** Without them, only this process's own streams can be relayed. */
  static boolean hasSessions(ToolReport resolved) {
    return resolved.rung().filter(rung -> !rung.features().contains(Feature.SESSIONS)).isEmpty();
  }

  /** A session has no default time or output limit, so this adds them by delegation. */
  private static Grant withDefaultLimits(Grant grant, ToolReport resolved) {
    Limits all = resolved.limits();
    Limits time = all.time().map(Limits.unset()::withTime).orElse(Limits.unset());
    Limits both = all.output().map(time::withOutput).orElse(time);
    return grant.capability().delegate(Restriction.none().withLimits(both));
  }

  /** Reports that the tool could not be run, and returns the exit status. */
  int failed(String message, Throwable cause) {
    reportNotRun(cause instanceof ConfigException ? "refused" : "failed", message);
    if (cause instanceof CommandException program) {
      return program.found() ? NOT_EXECUTABLE : NOT_FOUND;
    }
    return NOT_RUN;
  }

  void reportNotRun(String outcome, String message) {
    messages.accept(message);
    if (command.printsJson()) {
      try {
        JsonPrinter.print(OutcomeJson.withoutCall(outcome, message), streams.out());
      } catch (ConfigException unwritable) {
        // The message is already on stderr, and the exit status reports the failure.
      }
    }
  }
}
