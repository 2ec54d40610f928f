package aegis.e2e.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Steps share a workspace's files and processes, and each ends by itself. */
@Rungs(
    value = "process",
    once = {"process-landlock", "gvisor", "microvm-emulated"},
    onceInAll = "container")
class StepsIT extends WithDaemon {
  @Test
  void filesAndBackgroundProcessesLastAndOnlyTheFilesOutlastAStop() throws IOException {
    create("--env", "GIVEN=yes");
    exec("echo $GIVEN >~/home; echo tmp >${TMPDIR:-/tmp}/tmp; mkfifo ~/in ~/out; (read x <~/in;"
            + " echo dropped; echo $x >~/out; sleep 600) & echo $! >~/pid")
        .run()
        .assertPrinted("");

    exec("echo alive >~/in; cat ~/out; kill -0 $(cat ~/pid)").run().assertPrinted("alive\n");
    assertThat(state()).isEqualTo("running");
    workspace("stop").run().assertPrinted("");
    assertThat(state()).isEqualTo("stopped");
    CommandResult result =
        exec("cat ~/home ${TMPDIR:-/tmp}/tmp -; printf oops >&2; exit 7")
            .input("input")
            .run()
            .assertStatus(7);
    assertThat(result.stdout()).isEqualTo("yes\ntmp\ninput");
    assertThat(result.stderr()).isEqualTo("oops");
    workspace("exec", "--", "no-such-program")
        .run()
        .assertComplained(127, "no-such-program was not found");
  }

  @Test
  void aTimeLimitAndCtrlCEndOnlyTheirOwnStep() throws IOException {
    Live.assume(
        !rung.equals("process-landlock"),
        "on process-landlock, a step that must be killed ends the sandbox");
    create();
    try (RunningCommand other = exec("echo ready; read x; echo $x").start();
        RunningCommand interrupted =
            exec("sleep 600 & echo $! >~/pid; trap '' INT; echo ready; wait").start()) {
      other.awaitOutput("ready");
      interrupted.awaitOutput("ready");

      interrupted.signal("INT");
      interrupted.await().assertStatus(130);
      workspace(
              "exec",
              "--time",
              "1s",
              "--",
              "sh",
              "-c",
              "! kill -0 $(cat ~/pid) 2>/dev/null && sleep 600")
          .run()
          .assertComplained(124, "time limit of 1s");

      other.process().getOutputStream().write("alive\n".getBytes(UTF_8));
      other.process().getOutputStream().close();
      other.await().assertPrinted("ready\nalive\n");
    }
  }

  @Test
  void largeStreamsPassBothWaysAndAClosedPipeEndsTheStep() throws IOException {
    create();
    byte[] bytes = new byte[3 << 20];
    new Random(16).nextBytes(bytes);

    assertThat(workspace("exec", "--", "cat").input(bytes).succeed().bytes()).isEqualTo(bytes);
    assertThat(
            here.shell("\"$AEGIS\" workspace exec " + name + " -- yes | head -1")
                .run()
                .assertStatus(141)
                .stdout())
        .isEqualTo("y\n");
  }

  @Test
  void theDiskLimitEndsAWriterAndLiftsOnceThereIsRoom() throws IOException {
    create("--disk", "4MiB");

    exec("for i in 1 2 3; do head -c 3M /dev/zero >~/big$i; done; sleep 600")
        .run()
        .assertComplained(124, "disk limit of 4MiB");
    assertThat(exec("echo x >~/more").run().stderr())
        .contains("over its disk limit", "Remove files");
    exec("rm ~/big*").run().assertPrinted("");
    exec("echo x >~/more").run().assertPrinted("");
  }

  @Test
  void aPublishedPortIsReachedOnLoopbackOnlyAndIsAudited() throws Exception {
    Live.assume(offers("loopback"), "the rung has no loopback");
    Live.program("python3");
    here.write("site/page", "the page");
    String said = create("--read", "site", "--publish", "0:8000").stderr();
    int port = Integer.parseInt(said.strip().substring(said.lastIndexOf(':') + 1));
    exec("python3 -u -m http.server -b 127.0.0.1 -d site 8000 >~/log 2>&1 & until grep -qs Serving"
            + " ~/log; do sleep 0.1; done")
        .succeed();

    try (InputStream page = URI.create("http://127.0.0.1:" + port + "/page").toURL().openStream()) {
      assertThat(page).hasContent("the page");
    }
    assertThat(Files.readString(Path.of("/proc/net/tcp")))
        .contains("0100007F:%04X 00000000:0000 0A".formatted(port));
    assertThat(here.shell("\"$AEGIS\" audit | grep " + name).succeed().stdout())
        .contains("operation=\"connect 8000\"", "operation=exec");
    workspace("stop").succeed();
    assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
        .isInstanceOf(ConnectException.class);
  }
}
