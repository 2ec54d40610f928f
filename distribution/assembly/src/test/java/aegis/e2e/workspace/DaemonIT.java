package aegis.e2e.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The daemon comes and goes by itself, only its user reaches it, and its death loses no file. */
class DaemonIT {
  private UserWorkspace here;

  @BeforeEach
  void useOwnState() throws IOException {
    UserWorkspace shared =
        UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    // A socket's address cannot hold a path this long, and a mount option cannot hold a comma.
    here =
        new UserWorkspace(
            shared.user(),
            shared.folder(),
            shared.distribution(),
            shared.state().resolve("a,b:c " + "x".repeat(100)));
  }

  @AfterEach
  void stopDaemon() throws IOException {
    here.aegis("daemon", "stop").run();
  }

  private TestCommand exec(String script) throws IOException {
    return here.aegis("workspace", "exec", "task", "--", "sh", "-c", script);
  }

  private ProcessHandle daemon() throws IOException {
    String status = here.aegis("daemon", "status").succeed().stdout();
    return ProcessHandle.of(Long.parseLong(status.replaceAll("(?s).*pid (\\d+).*", "$1")))
        .orElseThrow();
  }

  private static boolean isDead(ProcessHandle process) {
    return process.info().command().isEmpty();
  }

  private Path privateFolder() throws IOException {
    try (DirectoryStream<Path> found = Files.newDirectoryStream(here.state(), "private-*")) {
      return found.iterator().next();
    }
  }

  @Test
  void killingItKillsEveryToolAndTheNextStepCarriesOn() throws IOException {
    here.aegis("daemon", "status").run().assertStatus(1);
    here.aegis("daemon", "start").env("GIVEN", "the daemon's").succeed();
    here.shell("umask 027; GIVEN=mine \"$AEGIS\" workspace create task --stage . --env GIVEN")
        .succeed();
    try (RunningCommand step =
        exec("echo $GIVEN >file; setsid sleep 600 & echo ready; sleep 600").start()) {
      step.awaitOutput("ready");
      List<ProcessHandle> all = daemon().descendants().toList();
      assertThat(all)
          .filteredOn(one -> one.info().command().orElse("").endsWith("/sleep"))
          .isNotEmpty();

      daemon().destroyForcibly();

      assertThat(step.await().assertStatus(125).stderr()).contains("Their files are kept");
      RunningCommand.eventually("the tools die", () -> all.stream().allMatch(DaemonIT::isDead));
    }
    exec("cat file; umask").run().assertPrinted("mine\n0027\n");
    assertThat(here.path("file")).doesNotExist();
  }

  @Test
  void aStepDiesWithItsClient() throws IOException {
    here.aegis("workspace", "create", "task").succeed();
    try (RunningCommand step = exec("echo $$ >~/pid; echo ready; sleep 600").start()) {
      step.awaitOutput("ready");
      exec("kill -0 $(cat ~/pid)").succeed();
      step.signal("KILL");
    }
    exec("while kill -0 $(cat ~/pid) 2>/dev/null; do sleep 0.1; done").succeed();
  }

  @Test
  void anIdleWorkspaceStopsAndThenTheDaemonDoes() throws IOException {
    here.aegis("workspace", "create", "task", "--idle", "5s").env("AEGIS_DAEMON_IDLE", 2).succeed();
    exec("echo kept >~/file; sleep 600 &").env("AEGIS_DAEMON_IDLE", 2).succeed();
    ProcessHandle daemon = daemon();

    RunningCommand.eventually("the daemon stops", () -> isDead(daemon));

    exec("cat ~/file").run().assertPrinted("kept\n");
  }

  @Test
  void noOtherUserIsAnsweredNotEvenRoot() throws IOException {
    Live.assume(
        !here.user().equals(User.BUILDER), "the build is not root, so there is no second user");
    here.aegis("daemon", "start").succeed();
    String read =
        "import socket; s = socket.socket(socket.AF_UNIX); s.connect('daemon.sock');"
            + " print(b'protocol' in s.recv(99))";

    new TestCommand(here.user(), privateFolder(), "python3", "-c", read)
        .run()
        .assertPrinted("True\n");
    new TestCommand(User.BUILDER, privateFolder(), "python3", "-c", read)
        .run()
        .assertPrinted("False\n");
  }

  @Test
  void aDaemonOfAnotherReleaseIsGivenNoWork() throws IOException {
    Live.program("python3");
    here.aegis("workspace", "list").succeed();
    String older =
        """
        import json, socket, struct
        listener = socket.socket(socket.AF_UNIX)
        listener.bind('daemon.sock')
        listener.listen()
        print('ready', flush=True)
        client = listener.accept()[0]
        hello = json.dumps({'protocol': 1, 'version': '0.0.1', 'pid': 1}).encode()
        client.sendall(struct.pack('>BI', 0, len(hello)) + hello)
        print(client.recv(99))
        """;
    try (RunningCommand daemon =
        new TestCommand(here.user(), privateFolder(), "python3", "-c", older).start()) {
      daemon.awaitOutput("ready");
      here.aegis("workspace", "create", "task")
          .run()
          .assertComplained(1, "runs Aegis 0.0.1", "aegis daemon stop");
      daemon.await().assertPrinted("ready\nb''\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"process", "container", "gvisor", "microvm-emulated"})
  void noToolSeesTheSocketOrAWorkspacesFilesWhateverItIsGranted(String rung) throws IOException {
    here.require(rung).aegis("workspace", "create", "task").succeed();
    exec("echo private >~/note").succeed();
    String find =
        "find \"$0\" -name note -o -name daemon.sock -o -name 'audit-*' -type d 2>/dev/null | wc"
            + " -l";
    here.command("sh", "-c", find, here.state().toString()).run().assertPrinted("3\n");

    assertThat(
            here.aegis(
                    "run",
                    "--rung",
                    rung,
                    "--write",
                    here.state().getParent().toString(),
                    "--",
                    "sh",
                    "-c",
                    find,
                    here.state().toString())
                .succeed()
                .stdout())
        .isEqualTo("1\n");
    here.aegis("run", "--rung", rung, "--read", privateFolder().toString(), "--", "true")
        .run()
        .assertComplained(125, "no tool may see");
  }

  @Test
  void aRungThatCannotHideTheWorkspacesIsRefusedOnceThereAreSome() throws IOException {
    here.require("process-landlock").aegis("daemon", "start").succeed();
    String[] run = {
      "run", "--rung", "process-landlock", "--read", here.state().toString(), "--", "true"
    };
    here.aegis(run).succeed();

    here.aegis("workspace", "create", "task").succeed();

    here.aegis(run).run().assertComplained(125, "cannot hide", "private-");
  }
}
