package aegis.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestImages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What tools and workspaces can do with a stored image, which stays while they depend on it. */
class ImageInUseIT {
  private UserWorkspace here;
  private String image;

  @BeforeEach
  void importAnImage() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    image = TestImages.BUSYBOX.storedIn(here);
  }

  private CommandResult remove() throws IOException {
    return here.aegis("image", "remove", image).run();
  }

  @Test
  void aRunningToolKeepsItUntilItsHostIsKilled() throws IOException {
    try (RunningCommand tool =
        here.aegis("run", "--image", image, "--", "sh", "-c", "echo up; cat").start()) {
      tool.awaitOutput("up");
      remove().assertComplained(1, "in use by process " + tool.process().pid());
      tool.signal("KILL");
      tool.await();
    }
    remove().assertStatus(0);
  }

  @Test
  void aToolCanStartInAFolderThatOnlyTheImageHas() throws IOException {
    here.aegis("run", "--image", image, "--cwd", "/app/opaque", "--", "ls")
        .run()
        .assertPrinted("new\n");
    for (String folder : List.of("/app/absent", "/app/link", "/app/opaque/new")) {
      here.aegis("run", "--image", image, "--cwd", folder)
          .run()
          .assertComplained(125, "no folder on this machine or in the image");
    }
  }

  @Test
  void learnProposesNoFileOfTheHostInPlaceOfTheImagesOwn() throws IOException {
    here.write("note", "text");

    CommandResult result =
        here.aegis(
                "learn",
                "--json",
                "--image",
                image,
                "--",
                "cat",
                "/bin/sh",
                "/usr/bin/env",
                "/etc/passwd",
                "note")
            .run();

    assertThat(result.json().path("read")).singleElement().asString().contains("note");
  }

  @Test
  void aWorkspaceRestoresItsRootAndAStoppedForkKeepsTheImage() throws IOException {
    String script =
        """
        w() { "$AEGIS" workspace "$@"; }
        w create one --image $0 --cwd /app/opaque
        w exec one -- sh -c 'echo changed >/app/first && rm /bin/vi'
        w snapshot one saved
        w exec one -- rm /app/first
        w restore one saved
        w fork one two
        w remove one
        """;
    try {
      here.command("sh", "-ec", script, image).succeed();

      remove().assertComplained(1, "in use by the workspace", "two");

      here.aegis(
              "workspace",
              "exec",
              "two",
              "--",
              "sh",
              "-c",
              "test ! -e /bin/vi && cat ../first && echo $GREETING")
          .run()
          .assertPrinted("changed\nhello\n");
      here.aegis("workspace", "remove", "two").succeed();
      remove().assertStatus(0);
    } finally {
      here.aegis("daemon", "stop").run();
    }
  }
}
