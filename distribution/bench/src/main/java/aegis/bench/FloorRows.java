package aegis.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The rows with no Aegis in them. Each times the bare mechanism under another row, beside that
 * row's peer, and so shows a ratio that no tuning of Aegis could beat.
 */
final class FloorRows {
  static final String PREFIX = "floor-";

  private static final RatioTarget NONE = RatioTarget.cost(1).withoutBound();

  /** Prints a line when its child is ready for a line, and another when that child has ended. */
  private static final Job WAITING =
      Job.printing(
          "waiting", "", "/bin/sh", "-ec", "(echo; read go; exec /usr/bin/true); echo; cat");

  private FloorRows() {}

  static List<BenchmarkResult> warmProcess(BenchmarkContext context)
      throws IOException, InterruptedException {
    return context.compare(
        new WaitingProcess(context, WAITING.command).contender(),
        PeerLaunchers.unconfined(context, Job.TRUE),
        NONE,
        25);
  }

  static List<BenchmarkResult> warmGvisor(BenchmarkContext context)
      throws IOException, InterruptedException {
    return context.compare(
        new WaitingProcess(context, PeerLaunchers.runscCommand(context, WAITING, Map.of()))
            .contender(),
        PeerLaunchers.runsc(context, Job.TRUE),
        NONE,
        300);
  }

  /** One shell does both sides: on an overlay of a project, and in another project. */
  static List<BenchmarkResult> overlay(BenchmarkContext context, Workload work)
      throws IOException, InterruptedException {
    Path staged = work.newProject(context, 1);
    Path upper = Files.createDirectory(staged.resolveSibling("upper"));
    Path scratch = Files.createDirectory(staged.resolveSibling("work"));
    String script =
        "mount -t overlay -o userxattr,lowerdir=$0,upperdir=$1,workdir=$2 overlay $0 && exec sh";
    List<String> command = new ArrayList<>(List.of("unshare", "-Urm", "sh", "-c", script));
    List.of(staged, upper, scratch).forEach(path -> command.add(path.toString()));
    Process process = context.program(command).start();
    context.onClose(process::destroy);
    SessionShell shell = new SessionShell(process.getOutputStream(), process.getInputStream());
    return context.compare(
        WorkloadRows.inShell("an overlay", shell, work, staged),
        WorkloadRows.inShell("no overlay", shell, work, work.newProject(context, 1)),
        NONE,
        50);
  }

  static List<BenchmarkResult> sharedGrant(BenchmarkContext context, Workload work)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, 1);
    Contender sharing =
        PeerLaunchers.sharingRunsc(context, work.job(project), project)
            .withReset(() -> context.execute(work.reset(project)));
    return context.compare(sharing, WorkloadRows.bareRunsc(context, work), NONE, 200);
  }

  static List<BenchmarkResult> echo(BenchmarkContext context)
      throws IOException, InterruptedException {
    return GatewayRows.relayedEcho(context, NONE);
  }

  /**
   * A run tells a process that has been forked ahead to execute the tool, and waits for its end.
   */
  private static final class WaitingProcess {
    private final BenchmarkContext context;
    private final List<String> command;
    private Process process;

    WaitingProcess(BenchmarkContext context, List<String> command) throws IOException {
      this.context = context;
      this.command = command;
      process = start(context, command);
    }

    private static Process start(BenchmarkContext context, List<String> command)
        throws IOException {
      Process started = context.program(command).start();
      awaitLine(context, started);
      return started;
    }

    private static void awaitLine(BenchmarkContext context, Process process) throws IOException {
      if (process.getInputStream().read() != '\n') {
        throw context.failure("the waiting process gave a wrong answer");
      }
    }

    Contender contender() {
      context.onClose(() -> process.destroy());
      return new Contender("exec", this::execute).withReset(this::replace);
    }

    private void execute() throws IOException {
      process.getOutputStream().write('\n');
      process.getOutputStream().flush();
      awaitLine(context, process);
    }

    private void replace() throws IOException, InterruptedException {
      process.getOutputStream().close();
      process.waitFor();
      process = start(context, command);
    }
  }
}
