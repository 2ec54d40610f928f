package aegis.e2e.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.Tool;
import aegis.workspace.RunningStep;
import aegis.workspace.Step;
import aegis.workspace.StepResult;
import aegis.workspace.Workspace;
import aegis.workspace.WorkspaceException;
import aegis.workspace.Workspaces;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Workspaces from Java: labels, revocation, and staged changes against the same changes unconfined.
 */
class WorkspaceApiIT {
  private static final Label HR = Label.of(Set.of("hr"), Set.of());
  private static final String TREE =
      "find . -mindepth 1 -printf '%p %y %m %l\\n' -type f -exec cat {} ';' | sort";

  private UserWorkspace here;
  private Aegis host;
  private Workspaces workspaces;

  @BeforeEach
  void startHost() throws IOException {
    here = UserWorkspace.of(User.BUILDER).require("process").withOwnState();
    host =
        Aegis.builder()
            .plugins(here.distribution().plugins())
            .state(here.state())
            .notices(notice -> {})
            .build();
    workspaces = Workspaces.of(host);
  }

  @AfterEach
  void closeHost() {
    workspaces.close();
    host.close();
  }

  private Tool.Builder tool() {
    return Tool.builder("dev").workspace().directory(here.folder());
  }

  private static String sh(Workspace workspace, String script) {
    StepResult result = workspace.access().run(Step.of("sh", "-c", script));
    assertThat(result.succeeded()).as("%s %s", result, result.stderrText()).isTrue();
    return result.stdoutText();
  }

  @Test
  void filesCannotLaunderATagByAForkARestoreOrAnotherConversation() {
    Conversation first = host.newConversation("first");
    try (Workspace workspace = workspaces.create("task", tool().build(), first)) {
      workspace.snapshot("clean");
      first.receive(HR);
      sh(workspace, "echo salaries >~/note");
      workspace.fork("copy");
      workspace.restore("clean");
    }
    for (String name : List.of("task", "copy")) {
      Conversation second = host.newConversation("second");
      Capability writer =
          second
              .grant(Tool.builder("writer").command("true").write(here.folder()).build())
              .capability();
      assertThat(writer.invoke(Request.empty()).succeeded()).isTrue();

      assertThat(workspaces.open(name, second).access().run(Step.of("true")).label().secrecy())
          .containsExactly("hr");

      assertThat(writer.invoke(Request.empty())).isInstanceOf(Outcome.Refused.class);
    }
  }

  @Test
  void taggedDataReachesNoWorkspaceThatCouldPassItOn() throws Exception {
    for (Tool.Builder leaking : List.of(tool().stage(here.folder()), tool().publish("0:80"))) {
      Conversation conversation = host.newConversation("chat");
      Workspace workspace = workspaces.create("task", leaking.build(), conversation);
      RunningStep cat = workspace.access().start(Step.of("cat"));
      cat.stdin().write('a');
      assertThat(cat.stdout().read()).isEqualTo('a');

      conversation.receive(HR);

      assertThatThrownBy(() -> cat.stdin().write('b')).hasMessageContaining("not cleared");
      assertThat(workspace.access().run(Step.of("true")).kind()).isEqualTo(StepResult.Kind.REFUSED);
      assertThatThrownBy(() -> workspace.access().snapshot("salaries"))
          .hasMessageContaining("not cleared");
      assertThat(workspace.label().secrecy()).isEmpty();
      workspaces.remove("task");
    }
  }

  @Test
  void revokingKillsEveryProcessAndKeepsTheChanges() throws Exception {
    Tool tool = tool().stage(here.folder()).build();
    Grant grant = host.grant(tool);
    assertThat(grant.capability().invoke(Request.of("touch real")))
        .isInstanceOf(Outcome.Refused.class);
    Workspace workspace = workspaces.create("task", tool, host.conversation(), grant.capability());
    sh(
        workspace,
        "touch staged; setsid sleep 61616 & until grep -qs 61616 /proc/$!/cmdline; do :; done");
    Supplier<Long> sleepers =
        () ->
            ProcessHandle.current()
                .descendants()
                .filter(one -> one.info().commandLine().orElse("").endsWith("sleep 61616"))
                .count();
    RunningStep step = workspace.access().start(Step.of("sleep", "600"));
    RunningCommand.eventually("the background process runs", () -> sleepers.get() == 1);

    grant.revoke();

    assertThat(sleepers.get()).isZero();
    assertThat(step.await().kind()).isEqualTo(StepResult.Kind.SEVERED);
    assertThat(workspace.access().run(Step.of("true")).kind()).isEqualTo(StepResult.Kind.SEVERED);
    assertThatThrownBy(() -> workspace.access().diff()).isInstanceOf(WorkspaceException.class);
    assertThat(workspace.changes()).hasToString("[added staged]");
  }

  @Test
  void aToolThatStopsOrFloodsTheStepServerEndsOnlyItsOwnSandbox() {
    Workspace workspace = workspaces.create("task", tool().limit(Limit.MEMORY, "64MiB").build());
    sh(workspace, "echo kept >~/file");
    Map<String, StepResult.Kind> attempts =
        Map.of(
            "kill -STOP $PPID; sleep 600", StepResult.Kind.LIMIT_EXCEEDED,
            "kill -KILL $PPID; sleep 600", StepResult.Kind.SEVERED,
            "yes >/proc/$PPID/fd/1; sleep 600", StepResult.Kind.SEVERED,
            "yes", StepResult.Kind.LIMIT_EXCEEDED,
            "head -c 200M /dev/zero | tail", StepResult.Kind.LIMIT_EXCEEDED);

    attempts.forEach(
        (script, kind) -> {
          Step step = Step.of("sh", "-c", script).withTime(Duration.ofSeconds(3));
          assertThat(workspace.access().run(step).kind()).as(script).isEqualTo(kind);
          assertThat(sh(workspace, "cat ~/file")).isEqualTo("kept\n");
        });
  }

  @Test
  void manyStepsAtOnceEachGetTheirOwnOutput() {
    Workspace workspace = workspaces.create("task", tool().build());
    List<CompletableFuture<Boolean>> steps = new ArrayList<>();
    for (int thread = 0; thread < 16; thread++) {
      byte[] input = ("thread " + thread).repeat(5000 * thread).getBytes(UTF_8);
      steps.add(
          CompletableFuture.supplyAsync(
              () ->
                  IntStream.range(0, 5)
                      .allMatch(
                          n ->
                              Arrays.equals(
                                  workspace.access().run(Step.of("cat").withInput(input)).stdout(),
                                  input)),
              task -> new Thread(task).start()));
    }
    assertThat(steps).allMatch(CompletableFuture::join);
  }

  /** Random commands on a few names, so that files, folders and links keep replacing each other. */
  private static String randomScript(Random random) {
    Supplier<String> path =
        () ->
            IntStream.rangeClosed(0, random.nextInt(3))
                .mapToObj(n -> "abc".charAt(random.nextInt(3)) + "")
                .collect(Collectors.joining("/"));
    List<String> commands =
        List.of(
            "mkdir -p %s",
            "mkdir -p %s",
            "echo %2$d >%1$s",
            "echo %2$d >>%1$s",
            "rm -r %s",
            "rm -r %1$s; mkdir %1$s",
            "ln -sT /absent/%2$d %1$s",
            "chmod 750 %s",
            "mv -T %1$s %3$s");
    return IntStream.range(0, 25)
        .mapToObj(
            n ->
                commands
                    .get(random.nextInt(commands.size()))
                    .formatted(path.get(), random.nextInt(9), path.get()))
        .collect(Collectors.joining("\n", "exec 2>/dev/null\n", "\ntrue"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApplyGivesWhatTheCommandsGiveUnconfinedAndASnapshotUndoesIt(boolean asCopy)
      throws IOException {
    Live.assume(
        !asCopy || User.BUILDER.isRoot(),
        "only root can give a folder to another group, which rules out an overlay");
    for (int seed = 0; seed < 12; seed++) {
      Random random = new Random(seed);
      List<String> scripts = Stream.generate(() -> randomScript(random)).limit(3).toList();
      UserWorkspace real = UserWorkspace.of(User.BUILDER);
      UserWorkspace control = UserWorkspace.of(User.BUILDER);
      List<String> trees = new ArrayList<>();
      for (String script : scripts) {
        trees.add(control.command("sh", "-c", script + "\n" + TREE).succeed().stdout());
      }
      real.command("sh", "-c", scripts.get(0) + (asCopy ? "; chgrp 4242 ." : "")).succeed();
      Workspace workspace =
          workspaces.create("task", tool().directory(real.folder()).stage(real.folder()).build());

      sh(workspace, scripts.get(1));
      assertThat(
              host.privateFolder()
                  .resolve("workspace-task/files/staged-0/" + (asCopy ? "copy" : "upper")))
          .isDirectory();
      workspace.snapshot("middle");
      sh(workspace, scripts.get(2));
      assertThat(real.shell(TREE).succeed().stdout())
          .as("seed %d, staged", seed)
          .isEqualTo(trees.get(0));
      workspace.apply();
      assertThat(real.shell(TREE).succeed().stdout())
          .as("seed %d, applied", seed)
          .isEqualTo(trees.get(2));
      workspace.restore("middle");
      assertThat(sh(workspace, TREE)).as("seed %d, restored", seed).isEqualTo(trees.get(1));
      workspace.apply();
      assertThat(real.shell(TREE).succeed().stdout())
          .as("seed %d, undone", seed)
          .isEqualTo(trees.get(1));
      workspaces.remove("task");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatOnlyTheUserChangesIsNoChangeAndGitAcceptsTheDiff(boolean asCopy) throws IOException {
    Live.program("git");
    Live.assume(
        !asCopy || User.BUILDER.isRoot(),
        "only root can give a folder to another group, which rules out an overlay");
    here.shell(
            "for f in theirs mine gone 'a é' opened; do printf 'a\\r\\nb' >\"$f\"; done"
                + (asCopy ? "; chgrp 4242 ." : ""))
        .succeed();
    Workspace workspace = workspaces.create("task", tool().stage(here.folder()).build());
    sh(workspace, "echo c | tee -a theirs >>'a é'; ln -s theirs link; chmod +x theirs");
    here.shell("echo c >>mine; rm gone; echo c >added").succeed();
    ByteArrayOutputStream diff = new ByteArrayOutputStream();

    assertThat(workspace.changes()).hasToString("[modified a é, added link, modified theirs]");
    workspace.diff(diff);
    here.command("git", "apply", "-").input(diff.toByteArray()).succeed();

    assertThat(workspace.changes()).isEmpty();
  }
}
