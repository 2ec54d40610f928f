package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A bad command line gets a cause and a fix, and the tool does not run. */
class RefusalIT {
  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER).require("process");
  }

  private CommandResult touch(String flags) throws IOException {
    return here.shell("\"$AEGIS\" run --write . " + flags + " -- touch ran").run();
  }

  @Test
  void withSoundFlagsTheToolRuns() throws IOException {
    touch("--time 1m").assertPrinted("");
    assertThat(here.path("ran")).exists();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --raed x                      | Unknown option: '--raed'
          --time 5                      | a time with a unit
          --time 1s --time 2s           | only once
          --memory lots                 | such as 512MiB
          --read absent                 | absent does not exist
          --read ''                     | empty path
          --env =x                      | NAME=VALUE
          --env AEGIS_TEST_UNSET        | AEGIS_TEST_UNSET is not set
          --env $'A=\\xff'              | is not UTF-8
          --option nonsense=1           | has no option "nonsense"
          --option other.key=1          | Add --rung other
          --rung proces                 | Did you mean "process"
          --image debian                | image
          --network localhost           | Add the port
          """)
  void aBadFlagIsRefused(String flags, String complaint) throws IOException {
    touch(flags).assertComplained(125, complaint);
    assertThat(here.path("ran")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"run", "call"})
  void aMissingOperandIsAegissOwnFailure(String command) throws IOException {
    here.aegis(command).run().assertComplained(125, "Missing required parameter", "--help");
  }

  @Test
  void aCopiedVariableThatIsNotUtf8IsRefused() throws IOException {
    here.shell("A=$'\\xff' \"$AEGIS\" run --env A -- true")
        .run()
        .assertComplained(125, "A is not UTF-8");
    here.shell("A=$'\\xff' B=b \"$AEGIS\" run --env B -- printenv B").run().assertPrinted("b\n");
  }

  @Test
  void aMissingProgramIs127AndOneThatCannotBeExecutedIs126() throws IOException {
    here.write("notes.txt", "text");
    here.aegis("run", "--", "no-such-program").run().assertComplained(127, "not on PATH");
    here.aegis("run", "--", "./notes.txt").run().assertComplained(126, "chmod +x");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--read=absent", "--nonsense"})
  void withJsonARefusalIsStillOneObject(String flag) throws IOException {
    JsonNode json = here.aegis("run", "--json", flag, "--", "true").run().assertStatus(125).json();
    assertThat(json.path("outcome").asText()).isEqualTo("refused");
    assertThat(json.path("message").asText()).containsAnyOf("absent", "nonsense");
    assertThat(json.has("exitCode")).isFalse();
  }
}
