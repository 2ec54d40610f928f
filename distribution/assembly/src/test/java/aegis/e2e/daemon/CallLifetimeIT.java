package aegis.e2e.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestDaemon;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What becomes of a served call when its client, its daemon or its authority goes. */
class CallLifetimeIT {
  private UserWorkspace here;

  @BeforeEach
  void useOwnState() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
  }

  private TestCommand served(String... arguments) throws IOException {
    return here.aegis("run").with(arguments).env("AEGIS_DAEMON", "require");
  }

  private static void awaitDeath(List<ProcessHandle> tools) {
    assertThat(tools).isNotEmpty();
    RunningCommand.eventually(
        "the tool dies", () -> tools.stream().allMatch(tool -> tool.info().command().isEmpty()));
  }

  private static List<ProcessHandle> awaitTool(TestDaemon daemon, String program) {
    RunningCommand.eventually("the tool runs", () -> !daemon.running(program).isEmpty());
    return daemon.running(program);
  }

  @Test
  void aToolDiesWithItsClientAtARevocationAndWithTheDaemon() throws IOException {
    here.mkdir("out");
    try (TestDaemon daemon = new TestDaemon(here, here.aegis())) {
      try (RunningCommand client =
          served("--write", "out", "sh", "-c", "trap '' TERM HUP; cat; : >out/saw-the-end")
              .start()) {
        List<ProcessHandle> tools = awaitTool(daemon, "cat");
        client.signal("KILL");
        awaitDeath(tools);
        assertThat(here.path("out")).isEmptyDirectory();
      }

      try (RunningCommand client =
          here.shell("mkfifo pipe; exec 3<>pipe; exec \"$AEGIS\" run yes >pipe").start()) {
        List<ProcessHandle> tools = awaitTool(daemon, "yes");
        client.signal("TERM");
        client.await().assertStatus(143);
        awaitDeath(tools);
      }

      try (RunningCommand client = served("sleep", "600").start()) {
        List<ProcessHandle> tools = awaitTool(daemon, "sleep");
        assertThat(
                here.aegis("ps", "--json").succeed().json().path("calls").findValuesAsText("name"))
            .containsExactly("sleep");
        here.aegis("revoke", "sleep").succeed();
        client.await().assertComplained(125, "revoked");
        awaitDeath(tools);
        served("sleep", "600").run().assertComplained(125, "is revoked");
      }

      try (RunningCommand client = served("--json", "cat").start()) {
        List<ProcessHandle> tools = awaitTool(daemon, "cat");
        daemon.process().signal("KILL");
        CommandResult result = client.await().assertStatus(125);
        assertThat(result.stderr()).startsWith("aegis: the daemon has ended");
        assertThat(result.json().path("outcome").asText()).isEqualTo("failed");
        awaitDeath(tools);
      }
    }
    served("true").run().assertComplained(125, "did not serve", "none is running");
  }

  @Test
  void aRunningCallOutlastsAChangedJarAndAStopButNoNewOneStarts() throws IOException {
    here.command("cp", "-r", here.distribution().plugins().toString(), ".").succeed();
    try (TestDaemon daemon = new TestDaemon(here, here.aegis().env("AEGIS_PLUGINS", "plugins"));
        RunningCommand client = served("cat").env("AEGIS_PLUGINS", "plugins").start()) {
      awaitTool(daemon, "cat");

      here.shell("jar=$(ls plugins/*process*); cp -p $jar same; cp -p same $jar").succeed();
      served("true")
          .env("AEGIS_PLUGINS", "plugins")
          .run()
          .assertComplained(125, "jars have changed", "daemon stop");
      assertThat(here.aegis("daemon", "status").succeed().stdout()).endsWith("Calls served: 1\n");
      here.aegis("daemon", "stop").succeed();

      try (OutputStream stdin = client.process().getOutputStream()) {
        stdin.write("still running".getBytes(UTF_8));
      }
      client.await().assertPrinted("still running");
      daemon.process().await().assertStatus(0);
    }
  }

  @Test
  void changedMountsAndSettingsAreSeenAndAChrootIsNotServed() throws IOException {
    Live.assume(User.BUILDER.isRoot(), "the build is not root, so it cannot mount");
    UserWorkspace root = UserWorkspace.of(User.BUILDER).require("process").withOwnState();
    root.write("jdk/release", "JAVA_VERSION=\"17\"\n");
    root.write("jdk/bin/java", "#!/bin/sh\necho \"$AEGIS_DAEMON_DECLINED\"");
    root.write(
        "script",
        """
        mkdir -p grant/inner upper work; mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work none /etc
        mkdir -p /etc/fonts; echo public >/etc/fonts/note
        "$AEGIS" daemon start --foreground & trap "kill $!" EXIT
        until [ -S "$AEGIS_STATE"/private-0/daemon.sock ]; do kill -0 $!; sleep 0.05; done
        show() { for time in 1 2 3; do
          AEGIS_DAEMON=require "$AEGIS" run --read grant sh -c 'echo $(cat /etc/fonts/note grant/inner/note 2>/dev/null).'
        done | uniq; }
        show; mount -t tmpfs none grant/inner; echo mounted >grant/inner/note; show; chmod 600 /etc/fonts/note; show
        mkdir root; mount --rbind / root
        JAVA_HOME=$PWD/jdk chroot root "$AEGIS" run true
        """);

    root.command("unshare", "--mount", "bash", "-e", "script")
        .run()
        .assertPrinted("public.\npublic mounted.\nmounted.\nit has another root folder\n");
  }
}
