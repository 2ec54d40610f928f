package aegis.e2e.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestDaemon;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The daemon serves no caller that differs from it in a way that would change the result. */
class FallBackIT {
  private static UserWorkspace here;
  private static TestDaemon daemon;

  /** To save its start, the JVM of a declined command is replaced by a script that says why. */
  @BeforeAll
  static void startDaemon() throws IOException {
    here =
        UserWorkspace.of(User.BUILDER)
            .require("process")
            .withOwnState()
            .using(Distribution.unpack(User.BUILDER));
    here.write("jdk/release", "JAVA_VERSION=\"17\"\n");
    here.write(
        "jdk/bin/java",
        """
        #!/bin/sh
        [ -z "$BE_THE_DAEMON" ] || exec '%s/bin/java' "$@"
        echo "declined: $AEGIS_DAEMON_DECLINED"
        """
            .formatted(System.getProperty("java.home")));
    here.write("tools.yaml", "tools: {t: {command: [echo, served]}}");
    daemon =
        new TestDaemon(
            here, here.aegis().env("JAVA_HOME", here.path("jdk")).env("BE_THE_DAEMON", 1));
  }

  @AfterAll
  static void stopDaemon() {
    daemon.close();
  }

  private static String answerTo(String script) throws IOException {
    return here.shell(script.replace("RUN", "\"$AEGIS\" run echo served"))
        .env("JAVA_HOME", here.path("jdk"))
        .succeed()
        .stdout()
        .strip();
  }

  private static void assertDeclined(String script, String reason) throws IOException {
    assertThat(answerTo(script)).startsWith("declined: ").contains(reason);
    assertThat(answerTo("RUN")).isEqualTo("served");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          umask 0777; RUN                                 | another umask
          prlimit --fsize=999999 RUN                      | another set of resource limits
          ulimit -n 200; RUN                              | another set of resource limits
          chrt --batch 0 RUN                              | another scheduling priority
          ionice -c 3 RUN                                 | another scheduling priority
          setpriv --no-new-privs RUN                      | another no_new_privs flag
          choom -n 999 -- RUN                             | another OOM score
          unshare --map-current-user RUN                  | it has another
          HOME=/ RUN                                      | another value of HOME
          AEGIS_JAVA_OPTS=-Xmx64m RUN                     | another value of AEGIS_JAVA_OPTS
          AEGIS_LOG=debug RUN                             | another value of AEGIS_LOG
          AEGIS_PLUGINS=/ RUN                             | another plugin folder
          PATH=/proc/self/cwd:$PATH RUN                   | PATH leads into /proc
          ln -sf /dev/fd/0 in; $AEGIS_ run --read in true | leads into /proc
          $AEGIS_ call --config /dev/stdin t <tools.yaml  | leads into /proc
          mkfifo pipe; $AEGIS_ call --config pipe t       | not a regular file
          $AEGIS_ run -t true                             | a terminal
          $AEGIS_ run --rung process,microvm true         | the rung "microvm"
          $AEGIS_ run --json --output 1GiB true           | more than 16MiB
          $AEGIS_ run --rung gvisor --option runsc=./r ls | a relative path
          PATH=$PATH:/ $AEGIS_ run --rung container true  | another value of PATH
          ALL_PROXY=x $AEGIS_ run --network x.test:1 true | another value of ALL_PROXY
          mkdir gone; cd gone; rmdir ../gone; RUN         | the working directory
          """)
  void aCallerThatDiffersRunsByItself(String script, String reason) throws IOException {
    assertDeclined(script.replace("$AEGIS_ ", "\"$AEGIS\" "), reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          unshare --mount RUN                        | mount namespace
          unshare --net RUN                          | network namespace
          unshare --pid --fork RUN                   | pid namespace
          unshare --pid --fork --mount-proc RUN      | pid namespace
          unshare --ipc RUN                          | IPC namespace
          unshare --uts RUN                          | UTS namespace
          unshare --cgroup RUN                       | cgroup namespace
          setpriv --groups 4242 RUN                  | set of groups
          setpriv --regid 4242 --keep-groups RUN     | group
          setpriv --bounding-set -dac_override RUN   | set of capabilities
          python3 restrict.py seccomp RUN            | seccomp filter
          python3 restrict.py landlock RUN           | Landlock domain
          """)
  void aRestrictedRootGainsNothing(String script, String difference) throws IOException {
    Live.assume(
        User.BUILDER.isRoot(), "the build is not root, so it cannot enter these restrictions");
    Live.program("python3");
    here.require("process-landlock");
    // Root needs no no_new_privs for these, which the client would otherwise notice first.
    here.write(
        "restrict.py",
        """
        import ctypes, os, struct, sys
        libc = ctypes.CDLL(None)
        if sys.argv[1] == 'seccomp':
            allow_all = ctypes.create_string_buffer(struct.pack('HBBI', 6, 0, 0, 0x7fff0000))
            assert libc.prctl(22, 2, struct.pack('HP', 1, ctypes.addressof(allow_all))) == 0
        else:
            no_block_devices = libc.syscall(444, struct.pack('Q', 1 << 11), 8, 0)
            assert libc.syscall(446, no_block_devices, 0) == 0
        os.execv(sys.argv[2], sys.argv[2:])
        """);

    assertDeclined(script, "it has another " + difference);
  }

  @Test
  void aCallerInAnotherCgroupRunsByItself() throws IOException {
    String script =
        """
        own=$(sed -n 's|^[0-9]*:pids:|/sys/fs/cgroup/pids|p' /proc/self/cgroup)
        group=${own:-/sys/fs/cgroup$(sed -n 's|^0::||p' /proc/self/cgroup)}/client-test-$$
        mkdir "$group" || exit 0
        (echo $BASHPID >"$group/cgroup.procs" && RUN); rmdir "$group"
        """;
    Live.assume(!answerTo(script).isEmpty(), "this user cannot make a cgroup");

    assertDeclined(script, "another cgroup");
  }

  @Test
  void itIsUsedThroughALinkUnlessItIsTurnedOff() throws IOException {
    assertThat(
            answerTo(
                "ln -s \"$AEGIS\" link; PATH=:$PATH link run echo served; ./link run echo again"
                    .replace("link", "aegis")))
        .isEqualTo("served\nagain");
    assertThat(answerTo("AEGIS_DAEMON=off RUN")).isEqualTo("declined:");
  }

  @Test
  void anotherBuildIsNotServed() throws IOException {
    assertDeclined("AEGIS='" + Distribution.shared().launcher() + "'; RUN", "another distribution");
  }

  @Test
  void aSocketInAnOpenFolderOrOfASuspendedDaemonIsNotUsed() throws IOException {
    Path folder = daemon.socket().getParent();
    assertDeclined("chmod g+x '%s'; RUN; chmod g-x '%1$s'".formatted(folder), "not private");
    assertDeclined(
        "kill -STOP %d; until grep -q stopped /proc/%1$d/status; do :; done; RUN; kill -CONT %1$d"
            .formatted(daemon.process().process().pid()),
        "suspended");
  }

  @Test
  void aStaleSocketAnOlderDaemonAndAnotherUsersAreGivenNoWork() throws IOException {
    Live.program("python3");
    Path folder = here.mkdir("other").resolve(daemon.socket().getParent().getFileName());
    here.command("mkdir", "-m", "700", folder.toString()).succeed();
    String older =
        """
        import os, socket, sys
        os.chdir(sys.argv[1])
        listener = socket.socket(socket.AF_UNIX)
        listener.bind('daemon.sock')
        for user in sys.argv[2:]:
            os.seteuid(int(user))
            listener.listen()
            print('ready', user, flush=True)
            with listener.accept()[0] as client:
                print('asked', client.recv(1) != b'')
        """;
    String own = Files.getAttribute(folder, "unix:uid").toString();
    TestCommand mock = here.command("python3", "-c", older, folder.toString(), own);
    boolean hasOtherUser = User.BUILDER.isRoot();
    try (RunningCommand listener = (hasOtherUser ? mock.with("65534") : mock).start()) {
      listener.awaitOutput("ready");
      assertDeclined("AEGIS_STATE=other RUN", "another version");
      if (hasOtherUser) {
        listener.awaitOutput("ready 65534");
        assertDeclined("AEGIS_STATE=other RUN", "another user");
        listener.awaitOutput("asked False");
      }
      listener.await().assertStatus(0);
    }
    assertDeclined("AEGIS_STATE=other RUN", "none is running");
  }
}
