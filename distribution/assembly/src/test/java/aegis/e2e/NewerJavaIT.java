package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.NewerJava;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The distribution is built for Java 17, and runs on 25 with no warning. */
class NewerJavaIT {
  @ParameterizedTest
  @MethodSource("aegis.e2e.fixture.User#all")
  void commandsWorkAndStderrStaysEmpty(User user) throws IOException {
    Path java = NewerJava.home();
    Workspace here = Workspace.of(user).require("process");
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
}
