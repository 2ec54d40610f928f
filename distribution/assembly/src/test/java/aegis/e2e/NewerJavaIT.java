package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import aegis.e2e.fixture.User;
import aegis.e2e.fixture.Workspace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The distribution is built for Java 17, and runs on 25 with no warning. */
class NewerJavaIT {
  private static boolean isNewer(Path home) throws IOException {
    Path release = home.resolve("release");
    return Files.exists(release)
        && Pattern.compile("(?m)^JAVA_VERSION=\"(2[5-9]|[3-9]\\d)")
            .matcher(Files.readString(release))
            .find();
  }

  private static Path newerJava() throws IOException {
    for (File home :
        Objects.requireNonNullElse(new File("/usr/lib/jvm").listFiles(), new File[0])) {
      if (isNewer(home.toPath())) {
        return home.toPath();
      }
    }
    // Not every system packages one, so this is no failure even in CI.
    return abort("there is no JDK 25 or later in /usr/lib/jvm");
  }

  @ParameterizedTest
  @MethodSource("aegis.e2e.fixture.User#all")
  void commandsWorkAndStderrStaysEmpty(User user) throws IOException {
    Path java = newerJava();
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
