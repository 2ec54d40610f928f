package aegis.bench;

import aegis.api.Request;
import aegis.api.Session;
import aegis.workspace.Step;
import aegis.workspace.StepResult;
import aegis.workspace.WorkspaceAccess;
import aegis.workspace.Workspaces;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The rows that do a {@link Workload}, where each file operation counts for more than the start.
 */
final class WorkloadRows {
  /** Where the peer's bundle has the project. */
  private static final Path IN_BUNDLE = Path.of("/project");

  private static final Path GUEST_TMP = Path.of("/tmp");

  /** Emulation is slow, so the guest gets a fifth of the files. */
  private static final int VM_DIVISOR = 5;

  private WorkloadRows() {}

  /** A warm call with a write grant, and a step on a staged folder, each beside no confinement. */
  static List<BenchmarkResult> onProcess(
      BenchmarkContext context, Workload work, RatioTarget granted, RatioTarget staged)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, 1);
    Job job = work.job(project);
    Contender unconfined =
        PeerLaunchers.launching("unconfined", context, job, job.command)
            .withReset(() -> context.execute(work.reset(project)));
    context.takeMoreSamples();
    List<Samples> all =
        context.measure(
            List.of(calls(context, work, "process", 2), steps(context, work), unconfined), 50);
    return List.of(
        new BenchmarkResult("work-process-" + work, "ms", all.get(0), all.get(2), granted),
        new BenchmarkResult("work-staged-" + work, "ms", all.get(1), all.get(2), staged));
  }

  /** The call is cold, since the peer starts a sandbox too. */
  static List<BenchmarkResult> onGvisor(BenchmarkContext context, Workload work, RatioTarget target)
      throws IOException, InterruptedException {
    return context.compare(
        calls(context, work, "gvisor", 0), bareRunsc(context, work), target, 200);
  }

  static Contender bareRunsc(BenchmarkContext context, Workload work)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, 1);
    Job job = work.job(IN_BUNDLE);
    List<String> command = PeerLaunchers.runscCommand(context, job, Map.of(IN_BUNDLE, project));
    return PeerLaunchers.launching("runsc run", context, job, command)
        .withReset(() -> context.execute(work.reset(project)));
  }

  /** One guest does both sides: in a granted folder, and in a copy of it on the guest's tmpfs. */
  static List<BenchmarkResult> inVm(BenchmarkContext context, Workload work, RatioTarget target)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, VM_DIVISOR);
    String side = project.resolveSibling("").toString();
    context.execute(List.of("tar", "-C", side, "-cf", side + "/project.tar", "project"));
    Session session =
        new BenchmarkTool(context, Benchmarks.MICROVM, Job.printing("shell", "", "/bin/sh"), 0)
            .grant("write", side)
            .capability()
            .open(Request.empty().withJoinedOutput());
    context.onClose(session::close);
    SessionShell shell = new SessionShell(session.stdin(), session.stdout());
    shell.run(Job.printing("stat", "tmpfs\n", "stat", "-f", "-c", "%T", GUEST_TMP.toString()));
    shell.run(silent(List.of("tar", "-C", GUEST_TMP.toString(), "-xf", side + "/project.tar")));
    return context.compare(
        inShell("a granted folder", shell, work, project),
        inShell("the guest's tmpfs", shell, work, GUEST_TMP.resolve("project")),
        target,
        50);
  }

  static Contender inShell(String name, SessionShell shell, Workload work, Path project) {
    Job job = work.job(project);
    return new Contender(name, () -> shell.run(job))
        .withReset(() -> shell.run(silent(work.reset(project))));
  }

  private static Contender calls(BenchmarkContext context, Workload work, String rung, int warm)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, 1);
    return new BenchmarkTool(context, rung, work.job(project), warm)
        .grant("write", project.toString())
        .calls(rung)
        .withReset(() -> context.execute(work.reset(project)));
  }

  private static Contender steps(BenchmarkContext context, Workload work)
      throws IOException, InterruptedException {
    Path project = work.newProject(context, 1);
    Workspaces workspaces = Workspaces.of(context.host());
    context.onClose(workspaces::close);
    WorkspaceAccess workspace =
        workspaces.create(work.toString(), WorkspaceRows.staging(project)).access();
    Job job = work.job(project);
    return new Contender("staged", () -> step(workspace, job))
        .withReset(() -> step(workspace, silent(work.reset(project))));
  }

  private static void step(WorkspaceAccess workspace, Job job) throws IOException {
    StepResult result = workspace.run(Step.of(job.command));
    if (!result.succeeded() || !job.isExpectedOutput(result.stdout())) {
      throw new IOException(
          "a step gave a wrong answer: " + result.message() + " " + result.stderrText());
    }
  }

  private static Job silent(List<String> command) {
    return Job.printing("silent", "", command.toArray(String[]::new));
  }
}
