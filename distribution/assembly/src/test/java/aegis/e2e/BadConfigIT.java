package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How the command line reports a config that it cannot use. */
class BadConfigIT {
  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER).require("process");
  }

  @Test
  void aMissingConfigIsNamed() throws IOException {
    here.aegis("check").run().assertComplained(1, "aegis.yaml", "--config");
    here.aegis("call", "count").run().assertComplained(125, "aegis.yaml", "--config");
  }

  @Test
  void aMisspeltKeyIsRefusedWithItsFileAndLine() throws IOException {
    here.write("aegis.yaml", "tools:\n  count:\n    command: [wc]\n    raed: [.]\n");
    here.aegis("check").run().assertComplained(1, "aegis.yaml:4", "raed");
    here.aegis("call", "count").run().assertComplained(125, "aegis.yaml:4", "raed");
  }

  @Test
  void runReadsNoConfig() throws IOException {
    here.write("aegis.yaml", "{{{");
    here.aegis("run", "--", "echo", "ran").run().assertPrinted("ran\n");
  }

  @Test
  void checkReportsEveryToolThatCannotRunAndStillShowsTheRest() throws IOException {
    here.write(
        "aegis.yaml",
        """
        tools:
          first: {command: [cat], read: [absent]}
          sound: {command: [cat]}
          third: {command: [no-such-program]}
        """);
    CommandResult result = here.aegis("check").run().assertStatus(1);
    assertThat(result.stdout()).startsWith("sound\n");
    assertThat(result.stderr())
        .containsSubsequence("aegis.yaml:2", "absent", "aegis.yaml:4", "no-such-program");
  }

  @Test
  void aMisspeltToolOrARepeatedArgumentIsRefused() throws IOException {
    here.write("aegis.yaml", "tools: {count: {command: [wc]}}");
    here.aegis("call", "cuont").run().assertComplained(125, "count");
    here.aegis("call", "count", "--arg", "a=1", "--arg", "a=2")
        .run()
        .assertComplained(125, "twice");
  }
}
