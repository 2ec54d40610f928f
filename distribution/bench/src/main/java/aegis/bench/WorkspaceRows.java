package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.host.config.Tool;
import aegis.workspace.Step;
import aegis.workspace.StepResult;
import aegis.workspace.Workspace;
import aegis.workspace.WorkspaceAccess;
import aegis.workspace.Workspaces;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Measures a workspace's steps, and how the work on its files grows with the project. */
final class WorkspaceRows {
  private static final int SMALL = 5_000;
  private static final int LARGE = 50_000;
  private static final int CHANGED = 10;
  private static final int FILES_IN_FOLDER = 50;
  private static final List<String> OPERATIONS = List.of("create", "diff", "snapshot");

  private WorkspaceRows() {}

  static List<BenchmarkResult> step(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Workspaces workspaces = Workspaces.of(context.host());
    context.onClose(workspaces::close);
    WorkspaceAccess workspace = workspaces.create("step", staging(context.folder())).access();
    Step step = Step.of(Job.TRUE.command);
    return context.compare(
        new Contender("a step", () -> run(workspace, step)),
        PeerLaunchers.unconfined(context, Job.TRUE),
        target,
        25);
  }

  /**
   * Returns each operation beside a copy of the project, and beside itself on a tenth of the files.
   */
  static List<BenchmarkResult> files(
      BenchmarkContext context, RatioTarget toCopy, RatioTarget toSmall)
      throws IOException, InterruptedException {
    Map<Integer, Path> projects =
        Map.of(SMALL, project(context, SMALL), LARGE, project(context, LARGE));
    Map<String, List<Double>> samples = new HashMap<>();
    List<Double> copies = new ArrayList<>();
    Contender copy = copying(context, requireNonNull(projects.get(LARGE)));
    try (Workspaces workspaces = Workspaces.of(context.host())) {
      for (int round = -2; round < context.samples(); round++) {
        if (round >= 0) {
          copies.add(copy.time());
        }
        for (int size : round % 2 == 0 ? List.of(SMALL, LARGE) : List.of(LARGE, SMALL)) {
          List<Double> times = oneTask(workspaces, requireNonNull(projects.get(size)));
          for (int index = 0; round >= 0 && index < times.size(); index++) {
            samples
                .computeIfAbsent(OPERATIONS.get(index) + size, key -> new ArrayList<>())
                .add(times.get(index));
          }
        }
      }
    }
    List<BenchmarkResult> results = new ArrayList<>();
    for (String operation : OPERATIONS) {
      Samples large = new Samples("50,000 files", requireNonNull(samples.get(operation + LARGE)));
      Samples small = new Samples("5,000 files", requireNonNull(samples.get(operation + SMALL)));
      results.add(
          new BenchmarkResult(
              "workspace-" + operation, "ms", large, new Samples("cp -a", copies), toCopy));
      results.add(
          new BenchmarkResult("workspace-" + operation + "-growth", "ms", large, small, toSmall));
    }
    return results;
  }

  /**
   * Returns the milliseconds of each of {@link #OPERATIONS}. Creating includes starting the
   * sandbox.
   */
  private static List<Double> oneTask(Workspaces workspaces, Path project)
      throws IOException, InterruptedException {
    double create =
        new Contender("create", () -> workspaces.create("task", staging(project)).start()).time();
    Workspace workspace = workspaces.find("task").orElseThrow();
    run(
        workspace.access(),
        Step.of("sh", "-c", "for n in $(seq " + CHANGED + "); do echo changed >>$n/0; done"));
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    double diff = new Contender("diff", () -> workspace.diff(text)).time();
    if (text.toString(UTF_8).lines().filter("+changed"::equals).count() != CHANGED) {
      throw new IOException("the diff is wrong: " + text.toString(UTF_8));
    }
    double snapshot = new Contender("snapshot", () -> workspace.snapshot("first")).time();
    workspaces.remove("task");
    return List.of(create, diff, snapshot);
  }

  private static Contender copying(BenchmarkContext context, Path project) {
    return new Contender(
            "cp -a", () -> context.execute(List.of("cp", "-a", project.toString(), "copy")))
        .withReset(() -> context.execute(List.of("sh", "-c", "rm -r copy && sync -f .")));
  }

  static Tool staging(Path folder) {
    return Tool.builder("workspace").workspace().directory(folder).stage(folder).build();
  }

  private static Path project(BenchmarkContext context, int size) throws IOException {
    Path project = context.folder().resolve("project-" + size);
    for (int file = 0; file < size; file++) {
      Path folder =
          Files.createDirectories(project.resolve(Integer.toString(file / FILES_IN_FOLDER)));
      Files.writeString(
          folder.resolve(Integer.toString(file % FILES_IN_FOLDER)),
          ("line of file " + file + "\n").repeat(50));
    }
    return project;
  }

  private static void run(WorkspaceAccess workspace, Step step) throws IOException {
    StepResult result = workspace.run(step);
    if (!result.succeeded()) {
      throw new IOException(result.message());
    }
  }
}
