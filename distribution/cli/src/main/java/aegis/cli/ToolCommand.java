package aegis.cli;

import aegis.api.Grant;
import aegis.api.Request;
import aegis.cli.relay.OneShotRelay;
import aegis.cli.relay.StandardOutput;
import aegis.cli.relay.StandardStreams;
import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.host.ToolReport;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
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

  @Option(
      names = "--json",
      description = "Collect the output, and print the outcome as one JSON object.")
  private boolean json;

  /**
   * Returns the tool. Relative paths start in this folder, which is empty for this process's own.
   */
  abstract Tool tool(Path directory);

  /** Returns the config that defines the tool, if one does. */
  Optional<Path> config() {
    return Optional.empty();
  }

  final boolean printsJson() {
    return json;
  }

  /** Sets a flag as picocli would. Returns false if {@link QuickParser} must leave that to it. */
  abstract boolean set(String flag, String value);

  final void setJson() {
    json = true;
  }

  Request request() {
    return Request.empty();
  }

  /** Tells whether the default time and output limits of a one-shot call apply to a session too. */
  boolean usesDefaultLimits() {
    return json;
  }

  /** Returns what to say when the tool has exited with a code other than 0. */
  Optional<String> adviceAfterFailure(RungReport rung) {
    return Optional.empty();
  }

  /** Takes whether the command's stdout and stderr are one file, pipe or terminal. */
  final Request requestFor(boolean joined) {
    return !json && joined ? request().withJoinedOutput() : request();
  }

  @Override
  final int execute() throws IOException, InterruptedException {
    DaemonUse daemonUse = DaemonUse.ofEnvironment();
    Tool tool = tool(Path.of(""));
    Request request = requestFor(StandardOutput.areJoined());
    for (String variable : tool.hostVariables().values()) {
      ArgumentEncoding.requireVariable(variable);
    }
    try (Aegis aegis = Installation.host()) {
      Grant grant = aegis.grant(tool);
      ToolReport resolved = aegis.check(List.of(tool)).get(0);
      daemonUse.requireOptional();
      if (tool.workspace().isUsed()) {
        RelayedRun run = new RelayedRun(aegis, resolved, json);
        int status = run.run(grant.capability(), request, usesDefaultLimits());
        if (run.exitedWithError()) {
          resolved.notes().forEach(note -> say("note: " + note));
        }
        return status;
      }
      return ownRun().run(aegis, grant, resolved, request);
    }
  }

  private ToolRun ownRun() {
    return new ToolRun(this, StandardStreams.own(), Subcommand::say);
  }

  @Override
  final int failed(String message, Throwable cause) {
    return ownRun().failed(message, cause);
  }

  @Override
  final int misused(String message) {
    ownRun().reportNotRun("refused", message);
    return ToolRun.NOT_RUN;
  }
}
