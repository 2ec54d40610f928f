package aegis.cli;

import static aegis.cli.Subcommand.say;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.cli.relay.LocalStep;
import aegis.cli.relay.StandardOutput;
import aegis.cli.relay.StepRelay;
import aegis.cli.relay.UserTerminal;
import aegis.daemon.StepLink;
import aegis.daemon.WorkspaceRequests;
import aegis.daemon.control.ControlServer;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.ToolReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.workspace.RunningStep;
import aegis.workspace.Step;
import aegis.workspace.StepResult;
import aegis.workspace.Workspace;
import aegis.workspace.Workspaces;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * Runs the command of a tool that has staged folders, a terminal or published ports, as the one
 * step of a workspace. If it leaves staged changes, that workspace is kept for review.
 */
final class RelayedRun {
  private static final int NOT_RUN = 125;
  private static final int SIGNAL_BASE = 128;
  private static final int MAX_STEM = 40;

  private final Aegis host;
  private final ToolReport report;
  private final boolean json;
  private final long began = System.nanoTime();
  private boolean exitedWithError;

  RelayedRun(Aegis host, ToolReport report, boolean json) {
    this.host = host;
    this.report = report;
    this.json = json;
  }

  /** Returns the exit status. */
  int run(Capability capability, Request request, boolean usesDefaultLimits)
      throws IOException, InterruptedException {
    Tool tool = report.tool();
    Conversation conversation = host.conversation();
    Step step = step(capability, request, usesDefaultLimits);
    try (Workspaces workspaces = Workspaces.of(host)) {
      if (!tool.workspace().keepsFiles()) {
        return relay(
            workspaces.startOnce(tool, conversation, capability, step, RelayedRun::sayPorts),
            () -> Optional.empty());
      }
      String stem = tool.name().replaceAll("\\W", "_");
      String name =
          "%s-%06x"
              .formatted(
                  stem.substring(0, Math.min(stem.length(), MAX_STEM)),
                  ThreadLocalRandom.current().nextInt(1 << 24));
      Workspace workspace = workspaces.create(name, tool, conversation, capability);
      try (ControlServer control =
          new ControlServer(host, new WorkspaceRequests(host, workspaces).handlers())) {
        try {
          workspace.start();
        } catch (ConfigException e) {
          workspaces.remove(name);
          throw e;
        }
        sayPorts(workspace.ports());
        return relay(workspace.access().start(step), () -> keepIfChanged(workspaces, workspace));
      }
    }
  }

  /** Tells whether the command has exited by itself with a code other than 0. */
  boolean exitedWithError() {
    return exitedWithError;
  }

  private Step step(Capability capability, Request request, boolean usesDefaultLimits) {
    Step step;
    try {
      step = Step.of(host.conversation().command(capability, request));
    } catch (IllegalArgumentException e) {
      throw new ConfigException(String.valueOf(e.getMessage()), e);
    }
    if (usesDefaultLimits) {
      step = report.limits().time().map(step::withTime).orElse(step);
      step = report.limits().output().map(step::withOutput).orElse(step);
    }
    if (report.tool().workspace().hasTerminal()) {
      UserTerminal.Size size = UserTerminal.size();
      return step.withTerminal(size.rows(), size.columns(), UserTerminal.type());
    }
    return request.joinsOutput() ? step.withJoinedOutput() : step;
  }

  static void sayPorts(Map<Integer, Integer> ports) {
    ports.forEach(
        (port, hostPort) -> say("port " + port + " is published at 127.0.0.1:" + hostPort));
  }

  private int relay(RunningStep step, Supplier<Optional<String>> keeping)
      throws IOException, InterruptedException {
    ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    ByteArrayOutputStream stderr = new ByteArrayOutputStream();
    StepRelay.Result relayed =
        StepRelay.run(
            new LocalStep(step),
            report.tool().workspace().hasTerminal(),
            json ? stdout : StandardOutput.out(),
            json ? stderr : StandardOutput.err());
    StepResult result = step.await();
    int status = status(relayed);
    exitedWithError =
        relayed.signal() == 0
            && result.kind() == StepResult.Kind.COMPLETED
            && result.signal().isEmpty()
            && !result.succeeded();
    Optional<String> kept = keeping.get();
    if (json) {
      double millis = Math.round((System.nanoTime() - began) / 1e5) / 10.0;
      String provenance = report.rung().orElseThrow().descriptor().provenance();
      JsonPrinter.print(
          OutcomeJson.ofStep(
              result, stdout.toByteArray(), stderr.toByteArray(), provenance, millis, kept));
    }
    return status;
  }

  /**
   * Says what the caller should know of a step's end, and returns the exit status, as for a call.
   */
  static int status(StepRelay.Result relayed) {
    StepLink.Summary summary = relayed.summary();
    summary.notes().forEach(Subcommand::say);
    if (relayed.signal() != 0) {
      return summary.isCompleted() && summary.status() != 0
          ? summary.status()
          : SIGNAL_BASE + relayed.signal();
    }
    if (relayed.streamError().isPresent()) {
      say(relayed.streamError().get());
      return NOT_RUN;
    }
    if (!summary.isCompleted()) {
      say(summary.message());
    }
    return summary.status();
  }

  private static Optional<String> keepIfChanged(Workspaces workspaces, Workspace workspace) {
    if (!workspace.isOpen()) {
      return Optional.empty();
    }
    workspace.stop();
    String name = workspace.name();
    try {
      if (workspace.changes().isEmpty()) {
        workspaces.remove(name);
        say("nothing was changed in the staged folders");
        return Optional.empty();
      }
    } catch (ConfigException e) {
      say(String.valueOf(e.getMessage()));
    }
    say(
        """
        the changes are staged in the workspace %s. To review them, and to keep or drop them:
          aegis workspace diff %1$s
          aegis workspace apply %1$s
          aegis workspace remove %1$s\
        """
            .formatted(name));
    return Optional.of(name);
  }
}
