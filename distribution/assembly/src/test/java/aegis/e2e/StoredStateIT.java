package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A state folder that release 0.2.0 wrote still opens. The sample must never be written again: add
 * one for a later format. Its folders were named for root, and its project was in {@code
 * /tmp/sample}.
 */
class StoredStateIT {
  private static final String UNPACK =
      """
      tar -xp -C "$AEGIS_STATE" --transform "s/^\\([a-z]*\\)-0/\\1-$(id -u)/"
      sed -i "s|/tmp/sample|$PWD|g" "$AEGIS_STATE"/private-*/workspace-task/workspace.json
      mkdir project
      """;

  /** The frames with which release 0.2.0 stops a daemon of any release. */
  private static final String STOP_DAEMON =
      """
      import glob, json, os, socket, struct
      os.chdir(glob.glob(os.environ['AEGIS_STATE'] + '/private-*')[0])
      daemon = socket.socket(socket.AF_UNIX)
      daemon.connect('daemon.sock')
      frames = daemon.makefile('rb')
      def receive():
          kind, length = struct.unpack('>BI', frames.read(5))
          return kind, json.loads(frames.read(length))
      kind, hello = receive()
      print(kind, all(key in hello for key in ('protocol', 'version', 'pid', 'requests')))
      daemon.sendall(b'\\1\\0\\0\\0\\x19{"request":"daemon stop"}')
      print(receive()[0])
      """;

  private UserWorkspace here;

  @BeforeEach
  void unpackTheSample() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    Path sample =
        Distribution.CHECKOUT.resolve("distribution/assembly/src/test/stored/state-0.2.0.tar.gz");
    here.shell("set -e; gunzip | " + UNPACK).input(Files.readAllBytes(sample)).succeed();
  }

  @Test
  void aWorkspaceKeepsItsFilesAndItsSnapshotAndItsDaemonStops() throws IOException {
    Live.program("python3");
    try {
      assertThat(here.aegis("workspace", "diff", "task").succeed().stdout())
          .contains("+++ b/project/new", "+second");
      here.aegis("workspace", "restore", "task", "early").succeed();
      here.shell("\"$AEGIS\" workspace exec task -- sh -c 'cat project/new ~/note /tmp/note'")
          .run()
          .assertPrinted("first\nhome\ntmp\n");
      here.command("python3", "-c", STOP_DAEMON).run().assertPrinted("0 True\n2\n");
    } finally {
      here.aegis("daemon", "stop").run();
    }
  }

  @Test
  void anImageKeepsItsNameAndItsSettings() throws IOException {
    here.write("aegis.yaml", "tools: {tool: {image: 'sample:1'}}\n");

    assertThat(here.aegis("check").succeed().stdout()).contains("sha256:", "/greet", "world");
  }

  @Test
  void aToolStaysRevoked() throws IOException {
    here.aegis("run", "--", "date").run().assertComplained(125, "is revoked");
  }

  @Test
  void aUserKeepsTheirLabelAndTheLogGoesOn() throws IOException {
    here.aegis("declassify", "user-ann", "hr").succeed();

    assertThat(here.shell("cat \"$AEGIS_STATE\"/labels/*.json").succeed().stdout())
        .contains("tool:payroll")
        .doesNotContain("\"hr\"");
    here.aegis("audit", "verify").succeed();
  }
}
