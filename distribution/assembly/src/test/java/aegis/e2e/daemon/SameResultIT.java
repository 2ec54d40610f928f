package aegis.e2e.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestDaemon;
import aegis.e2e.fixture.TestImages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each script runs once with the daemon and once without, and the results are compared. */
class SameResultIT {
  private static final Map<User, UserWorkspace> SHARED = new EnumMap<>(User.class);
  private static final List<TestDaemon> DAEMONS = new ArrayList<>();
  private static final ObjectMapper JSON = new ObjectMapper();

  /** These differ between any two commands. */
  private static final List<String> VARYING =
      List.of("seq", "time", "host", "capability", "parent", "start", "millis", "prev", "hash");

  private static final String WAIT = "echo ready; while :; do sleep 0.05; done";

  private UserWorkspace here;

  @BeforeAll
  static void startDaemons() throws IOException {
    for (User user : User.all()) {
      UserWorkspace own = UserWorkspace.of(user).require("process").withOwnState();
      SHARED.put(user, own);
      DAEMONS.add(
          new TestDaemon(own, own.aegis().env("GIVEN", "the daemon's").env("ONLY_THERE", "x")));
    }
  }

  @AfterAll
  static void stopDaemons() throws IOException {
    try {
      SHARED.get(User.leastPrivileged()).aegis("audit", "verify").succeed();
    } finally {
      DAEMONS.forEach(TestDaemon::close);
    }
  }

  static List<User> users() {
    return User.all();
  }

  @BeforeEach
  void enterNewFolder() throws IOException {
    enter(User.leastPrivileged());
  }

  private void enter(User user) throws IOException {
    UserWorkspace shared = SHARED.get(user);
    here =
        new UserWorkspace(
            user, TempFolders.folder("wörk", user), shared.distribution(), shared.state());
  }

  private TestCommand script(String use, String text) throws IOException {
    return here.shell("aegis() { \"$AEGIS\" \"$@\"; }; " + text)
        .env("AEGIS_DAEMON", use)
        .env("AEGIS_CLASS_CACHE", "on");
  }

  private List<JsonNode> records() throws IOException {
    List<JsonNode> records = new ArrayList<>();
    try (Stream<Path> files =
        Files.find(here.state(), 2, (file, any) -> file.toString().endsWith(".jsonl"))) {
      for (Path file : files.sorted().toList()) {
        for (String line : Files.readAllLines(file)) {
          records.add(((ObjectNode) JSON.readTree(line)).remove(VARYING));
        }
      }
    }
    return records;
  }

  private static void assertSame(CommandResult served, CommandResult direct) {
    assertThat(served.stderr()).isEqualTo(direct.stderr());
    assertThat(served.bytes()).as("%s%n%s", served, direct).isEqualTo(direct.bytes());
    served.assertStatus(direct.status());
  }

  /** With "require", a tool runs only if the daemon serves it. */
  private CommandResult compare(String use, String text) throws IOException {
    CommandResult served = script(use, text).run();
    assertSame(served, script("off", text).run());
    return served;
  }

  private CommandResult compareWithAudit(String text) throws IOException {
    int before = records().size();
    CommandResult result = compare("require", text);
    List<JsonNode> added = records().stream().skip(before).toList();
    int half = added.size() / 2;
    assertThat(added.subList(0, half)).isNotEmpty().isEqualTo(added.subList(half, added.size()));
    return result;
  }

  @ParameterizedTest
  @MethodSource("users")
  void theToolGetsTheCallersFolderPathVariablesAndLimits(User user) throws IOException {
    enter(user);
    here.write("aegis.yaml", "kept\n");
    here.write("in/né.txt", "read\n");
    here.write(
        "bin/own-tool",
        """
        #!/bin/sh
        cat in/né.txt; printf '[%s]' "$@"; echo "$GIVEN"; echo changed >aegis.yaml; cat aegis.yaml
        pwd; env | sort; umask; id; cat /proc/self/limits; ls / /etc; exit 7
        """);

    CommandResult result =
        compareWithAudit(
            "PATH=$PWD/bin:$PATH GIVEN=mïne EMPTY= aegis run --write . --env GIVEN --env EMPTY"
                + " --env LC_ALL own-tool '' 'a b' 日本 --json");

    assertThat(result.assertStatus(7).stdout())
        .startsWith("read\n[][a b][日本][--json]mïne\nkept\n" + here.folder());
    assertThat(result.stderr()).contains("aegis learn");
  }

  @ParameterizedTest
  @MethodSource("users")
  void aConfiguredToolIsReadFromTheCallersConfig(User user) throws IOException {
    enter(user);
    here.write("sub/data/note", "beside the config\n");
    here.write(
        "sub/tools.yaml",
        """
        tools:
          show:
            command: [sh, -c, 'cat data/note ~/of-the-user; echo "$0"', '{word}']
            parameters: {word: {type: string}}
            read: [data, ~/of-the-user]
            secrecy: [private]
        """);

    compareWithAudit(
            "echo home >~/of-the-user; aegis call --config sub/tools.yaml show --arg word=wörd")
        .assertPrinted("beside the config\nhome\nwörd\n");
  }

  @Test
  void stdinMayBeAPipeAFileClosedOrUnreadable() throws IOException {
    CommandResult result =
        compareWithAudit(
            """
            seq 500000 >file; cat file | aegis run cat | cmp - file && aegis run wc -l <file
            aegis run wc -c <&-; aegis run wc -c 0>/dev/null; aegis run cat <.
            """);

    assertThat(result.assertStatus(125).stdout()).isEqualTo("500000\n0\n0\n");
    assertThat(result.stderr()).contains("stdin cannot be read (Is a directory)");
  }

  @Test
  void stdoutMayBeBrokenFullClosedOrJoined() throws IOException {
    CommandResult result =
        compare(
            "require",
            """
            aegis run yes | head -1; echo ${PIPESTATUS[0]}
            aegis run echo lost >/dev/full; echo $?; aegis run echo unseen >&-; echo $?
            aegis run sh -c 'echo 1; echo 2 >&2; printf 3; exit 1' 2>&1 | cut -c-9
            """);

    assertThat(result.stdout()).isEqualTo("y\n141\n125\n0\n1\n2\n3\naegis: to\n");
    assertThat(result.stderr()).contains("stdout cannot be written (No space left on device)");
  }

  @Test
  void aTerminalIsRelayedAndCtrlZSuspendsOnlyTheCommand() throws IOException {
    Live.program("python3");
    here.write(
        "type.py",
        """
        import os, pty, signal, termios
        tool = 'test -t 0 || test -t 1 || printf "\\\\033[1mpipes\\\\n"; read line; echo "got $line"; exec sleep 600'
        pid, terminal = pty.fork()
        if not pid:
            modes = termios.tcgetattr(0)
            modes[3] &= ~termios.ECHO
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.execlp('bash', 'bash', '-mc', '"$AEGIS" run sh -c "$0"; echo "stopped $?"; fg >/dev/null; echo "ended $?"', tool)
        seen = b''
        for prompt, keys in (b'pipes', b'one\\n'), (b'got one', b'\\x1a'), (b'stopped 148', b''):
            while prompt not in seen:
                seen += os.read(terminal, 999)
            os.write(terminal, keys)
        while os.tcgetpgrp(terminal) == pid:
            os.sched_yield()
        os.write(terminal, b'\\x03')
        while b'ended' not in seen or not seen.endswith(b'\\n'):
            seen += os.read(terminal, 999)
        print(seen.decode())
        """);

    assertThat(compare("require", "python3 type.py").assertStatus(0).stdout())
        .contains("\u001b[1mpipes", "got one", "stopped 148", "ended 130");
  }

  @Test
  void jsonLimitsAndDenialsAreReportedAlike() throws IOException {
    CommandResult result =
        compare(
            "require",
            """
            aegis run --json --network localhost:1 sh -c 'printf "\\\\033é"; printf "\\\\377" >&2; kill -9 $$' | sed 's/"millis.*//'
            echo $?; aegis run --time 100ms sleep 600
            """);

    assertThat(result.assertStatus(124).stdout())
        .contains("\"signal\":9", "\\u001Bé", "stderrBase64", "137\n");
  }

  @Test
  void errorsAndHelpAreTheCommandsOwn() throws IOException {
    CommandResult result =
        compare(
            "require",
            """
            aegis run --json --raed . $'\\e[2J'; aegis run --env ONLY_THERE true; aegis run echo $'\\xff'
            aegis call --help; aegis run no-such-program
            """);

    assertThat(result.assertStatus(127).stdout()).contains("\"refused\"", "Usage: aegis call");
    assertThat(result.stderr()).contains("Unknown option", "ONLY_THERE is not set", "is not UTF-8");
  }

  @Test
  void whatTheDaemonDeclinesStillGetsAllItsInput() throws IOException {
    here.mkdir("staged");

    CommandResult result =
        compare(
            "auto",
            """
            echo one | aegis run --stage staged cat
            echo two | (umask 077; aegis call --config <(echo 'tools: {t: {command: [sh, -c, "cat; umask"], cwd: /}}') t)
            """);

    assertThat(result.assertStatus(0).stdout()).isEqualTo("one\ntwo\n0077\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"container", "gvisor"})
  void theRungsWithARuntimeAreServedToo(String rung) throws IOException {
    here.require(rung).write("note", "read\n");

    compareWithAudit("echo typed | aegis run --rung " + rung + " --read note cat note -")
        .assertPrinted("read\ntyped\n");
  }

  @Test
  void aStoredImageIsServedAndIsNotHeldAfterwards() throws IOException {
    String image = TestImages.BUSYBOX.storedIn(here);

    assertThat(compareWithAudit("aegis run --image " + image + " ls /bin").assertStatus(0).stdout())
        .contains("busybox");
    here.aegis("image", "remove", image).succeed();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "TERM | trap 'echo tidied; exit 0' TERM | 143",
        "HUP | trap 'echo tidied; exit 3' HUP | 3",
        "INT TERM | trap 'echo tidied' INT; trap '' TERM | 130"
      })
  void signalsReachTheToolAndASecondOneKillsIt(String signals, String trap, int status)
      throws IOException {
    List<CommandResult> results = new ArrayList<>();
    for (String use : List.of("require", "off")) {
      try (RunningCommand started =
          script(use, "exec \"$AEGIS\" run sh -c \"$0\"").with(trap + "; " + WAIT).start()) {
        started.awaitOutput("ready");
        for (String signal : signals.split(" ", -1)) {
          started.signal(signal);
          started.awaitOutput("tidied");
        }
        results.add(started.await().assertStatus(status));
      }
    }
    assertThat(results.get(0).stdout()).isEqualTo(results.get(1).stdout());
  }

  @ParameterizedTest
  @MethodSource("users")
  void aRepeatedCommandSeesWhatHasChangedAndNothingOfEarlierCalls(User user) throws IOException {
    enter(user);

    script(
            "require",
            """
            set -e; mkdir -p grant/inner; echo 1 >grant/inner/note; export GIVEN=a
            show() { for time in 1 2 3; do
              (cd grant/inner; aegis run --write .. --env GIVEN sh -c 'echo $(cat note) $GIVEN $(ls /tmp/used 2>/dev/null) $(test -w aegis.yaml || test ! -e aegis.yaml || echo guarded); : >/tmp/used')
            done | uniq; }
            show
            rm -r grant/inner; mkdir grant/inner; echo 2 >grant/inner/note; show
            mv grant old; mkdir -p grant/inner; echo 3 >grant/inner/note; show
            GIVEN=b; show
            : >grant/inner/aegis.yaml; show
            for word in old old old new; do
              echo "tools: {t: {command: [echo, $word], secrecy: [private], write: [old]}}" >aegis.yaml; aegis call t
            done
            """)
        .run()
        .assertPrinted("1 a\n2 a\n3 a\n3 b\n3 b guarded\nold\nold\nold\nnew\n");
  }

  @Test
  void manyClientsAtOnceEachGetTheirOwnStreams() throws IOException {
    script(
            "require",
            """
            for n in $(seq 24); do
              seq $n 20000 >in$n; aegis run cat <in$n >out$n && cmp in$n out$n && echo same &
            done | uniq -c | tr -d ' '
            """)
        .run()
        .assertPrinted("24same\n");
  }

  @Test
  void noToolCanConnectToTheSocket() throws IOException {
    Live.program("python3");
    UserWorkspace own = here.require("process-landlock").withOwnState();
    try (TestDaemon daemon = new TestDaemon(own, own.aegis())) {
      String connect =
          "import socket, sys; print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]) == 0)";
      String[] probe = {"python3", "-c", connect, daemon.socket().toString()};

      own.command(probe).run().assertPrinted("True\n");
      for (String rung : List.of("process", "process-landlock")) {
        own.aegis("run", "--rung", rung, "--read", own.state().toString())
            .with(probe)
            .env("AEGIS_DAEMON", "require")
            .run()
            .assertPrinted("False\n");
      }
    }
  }
}
