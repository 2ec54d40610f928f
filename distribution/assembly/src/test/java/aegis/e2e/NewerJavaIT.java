package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.NewerJava;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The distribution is built for Java 17, and runs on each later one with no warning. */
class NewerJavaIT {
  @ParameterizedTest
  @MethodSource("aegis.e2e.fixture.User#all")
  void commandsWorkAndStderrStaysEmpty(User user) throws IOException {
    Path java = NewerJava.home();
    UserWorkspace here = UserWorkspace.of(user).require("process");
    here.write(
        "aegis.yaml", "tools: {say: {command: [echo, '{w}'], parameters: {w: {type: string}}}}");
    assertThat(
            here.aegis("--version")
                .env("JAVA_HOME", java)
                .env("JAVA_OPTS", "-XshowSettings:properties")
                .succeed()
                .stderr())
        .contains("java.home = " + java.toRealPath());
    here.aegis("call", "say", "--arg", "w=é").env("JAVA_HOME", java).run().assertPrinted("é\n");
    for (String command : List.of("doctor", "demo", "check")) {
      assertThat(here.aegis(command).env("JAVA_HOME", java).succeed().stderr())
          .as(command)
          .isEmpty();
    }
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("aegis.e2e.fixture.NewerJava#all")
  void eachJavaRunsAToolSilentlyWithTheClassArchiveAndWithout(Path java) throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("process").withOwnState();
    for (String archive : List.of("off", "on")) {
      here.aegis("run", "--", "echo", "é")
          .env("JAVA_HOME", java)
          .env("AEGIS_CLASS_CACHE", archive)
          .run()
          .assertPrinted("é\n");
    }
    assertThat(here.state()).isDirectoryRecursivelyContaining("glob:**.jsa");
  }

  /** Java 26 deprecates flags that choose a collector by the class of machine; 28 refuses them. */
  @Test
  void theGatewayStartsSilentlyOnJava26OrLater() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("process");
    here.write("aegis.yaml", "tools: {say: {command: [echo]}}");
    CommandResult result =
        here.aegis("serve")
            .env("JAVA_HOME", NewerJava.newest(26))
            .input("{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"ping\"}\n")
            .succeed();
    assertThat(result.stderr().lines()).allMatch(line -> line.startsWith("aegis: "));
    assertThat(result.json().path("id").asInt()).isEqualTo(1);
  }
}
