package aegis.e2e.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Bad input gets an error with the cause and the fix, and costs no staged work. */
class WorkspaceErrorsIT {
  private UserWorkspace here;

  @BeforeEach
  void useOwnState() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
  }

  @AfterEach
  void stopDaemon() throws IOException {
    here.aegis("daemon", "stop").run();
  }

  private CommandResult workspace(String... arguments) throws IOException {
    return here.aegis("workspace").with(arguments).run();
  }

  @Test
  void aBadNameOrFlagIsRefusedAndLeavesNoWorkspace() throws IOException {
    here.write("src/file", "text");
    workspace("create", "../up").assertComplained(1, "cannot be a workspace's name");
    workspace("exec", "absent", "--", "true")
        .assertComplained(125, "no workspace \"absent\"", "aegis workspace list");
    workspace("diff", "a\033[2J").assertComplained(1, "a\\u001b[2J");
    workspace("create", "a", "--stage", "src/file").assertComplained(1, "is a file. Name a folder");
    workspace("create", "a", "--stage", ".", "--write", "src")
        .assertComplained(1, "overlaps write");
    workspace("create", "a", "--stage", here.state().getParent().toString())
        .assertComplained(1, "holds Aegis's state folder");
    workspace("create", "a", "--publish", "0.0.0.0:80:80")
        .assertComplained(1, "always the host's loopback");
    workspace("create", "a", "--disk", "lots").assertComplained(1, "such as 2GiB");
    workspace("create", "a", "--stage", ".", "--rung", "process-landlock")
        .assertComplained(1, "cannot stage a folder");
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      workspace("create", "a", "--publish", taken.getLocalPort() + ":80")
          .assertComplained(1, "port " + taken.getLocalPort(), "publish 0:80");
    }
    workspace("list", "--json").assertPrinted("{\"workspaces\":[]}\n");
    workspace("create", "a").assertStatus(0);
    workspace("create", "a").assertComplained(1, "already a workspace");
  }

  @Test
  void aDamagedWorkspaceNamesItsFilesAndCanBeRemoved() throws IOException {
    workspace("create", "a", "--stage", ".").assertStatus(0);
    workspace("exec", "a", "--", "sh", "-c", "echo work >file").assertStatus(0);
    workspace("stop", "a").assertStatus(0);
    here.shell("truncate -s 50 \"$AEGIS_STATE\"/private-*/workspace-a/workspace.json").succeed();

    CommandResult refusal = workspace("apply", "a");

    refusal.assertComplained(1, "workspace.json is damaged", "Its files are still in");
    assertThat(
            Path.of(
                refusal.stderr().replaceAll("(?s).*still in (.*); save.*", "$1"),
                "staged-0/upper/file"))
        .hasContent("work");
    assertThat(workspace("list").stdout()).containsPattern("a +damaged");
    workspace("remove", "a").assertPrinted("");
  }

  /** Each small file system is mounted in a namespace of the test's own. */
  @Test
  void aFullDiskFailsAnApplyOrASnapshotAndLosesNothing() throws IOException {
    here.mkdir("project");
    here.mkdir("state");
    String script =
        """
        mount -t tmpfs -o size=1M none project && mount -t tmpfs -o size=12M none state || exit
        export AEGIS_STATE=$PWD/state; cd project; echo old >edited
        trap '"$AEGIS" daemon stop' EXIT
        w() { "$AEGIS" workspace "$@" 2>&1 | grep -o 'the disk is full.*'; }
        w create a --stage . --disk none
        w exec a -- sh -c 'echo new >edited; head -c 2M /dev/zero >big'
        w apply a; ls -A; cat edited
        head -c 12M /dev/zero >../state/filler 2>/dev/null; truncate -s -1M ../state/filler
        w snapshot a first
        mount --options-mode ignore -o remount,size=3M . && w apply a; ls -A; cat edited
        """;
    String full = "the disk is full. Free some space, and try again\n";

    here.command("unshare", "-rm", "bash", "-c", script)
        .run()
        .assertPrinted(full + "edited\nold\n" + full + "big\nedited\nnew\n");
  }
}
