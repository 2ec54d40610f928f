package aegis.cli;

import aegis.api.Limit;
import aegis.cli.relay.StandardOutput;
import aegis.cli.relay.StepRelay;
import aegis.cli.relay.UserTerminal;
import aegis.daemon.RemoteStep;
import aegis.host.config.Tool;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs one step on this process's standard streams, and exits with the step's status. */
@Command(
    name = "exec",
    description = "Run one step. What it leaves in the background runs on.",
    customSynopsis = "aegis workspace exec NAME [OPTIONS] -- COMMAND [ARGUMENT...]",
    footer = "%nThe exit status is as for aegis run.")
final class WorkspaceExecCommand extends WorkspaceCommand.OnOne {
  private static final int NOT_RUN = 125;

  @Mixin private TerminalFlags terminal = new TerminalFlags();

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "Limit this step's time, as in 5s. The workspace's own limit still holds.")
  private @Nullable String time;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments. No shell sees them.")
  private List<String> command = new ArrayList<>();

  @Override
  int execute() throws IOException, InterruptedException {
    ObjectNode request =
        HostConnection.request("exec", name).put("joined", StandardOutput.areJoined());
    command.forEach(request.putArray("command")::add);
    if (time != null) {
      Tool.builder("step")
          .workspace()
          .limit(Limit.TIME, time)
          .build()
          .limits()
          .time()
          .ifPresent(limit -> request.put("millis", limit.toMillis()));
    }
    if (terminal.isAsked()) {
      UserTerminal.Size size = UserTerminal.size();
      request
          .put("term", UserTerminal.type())
          .put("rows", size.rows())
          .put("columns", size.columns());
    }
    try (HostConnection host = HostConnection.toRun(name)) {
      RemoteStep step = new RemoteStep(host.client(), request);
      return RelayedRun.status(
          StepRelay.run(step, terminal.isAsked(), StandardOutput.out(), StandardOutput.err()));
    }
  }

  @Override
  int failed(String message, Throwable cause) {
    say(message);
    return NOT_RUN;
  }

  @Override
  int misused(String message) {
    say(message);
    return NOT_RUN;
  }
}
