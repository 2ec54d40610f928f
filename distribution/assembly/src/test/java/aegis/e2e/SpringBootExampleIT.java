package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.MavenProjectCopy;
import aegis.e2e.fixture.NewerJava;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The Spring Boot example, run from its fat jar. */
class SpringBootExampleIT {
  private static final Path OWN_JAVA = Path.of(System.getProperty("java.home"));

  private static Path jar;

  @BeforeAll
  static void build() throws IOException {
    MavenProjectCopy example = MavenProjectCopy.copyOf("distribution/examples/spring-boot");
    example.maven("package").succeed();
    jar = example.folder().resolve("target/confined-boot-1.0.0.jar");
  }

  private static TestCommand application(UserWorkspace here, Path java) throws IOException {
    here.write("private.txt", "private\n");
    return here.command(java + "/bin/java", "-XX:TieredStopAtLevel=1", "-jar", jar.toString())
        .with("echo ran; test -e private.txt || echo unseen");
  }

  @ParameterizedTest
  @MethodSource("aegis.e2e.fixture.User#all")
  void theRungInsideTheJarConfinesATool(User user) throws IOException {
    UserWorkspace here = UserWorkspace.of(user).require("process");

    application(here, OWN_JAVA).run().assertPrinted("ran\nunseen\n");
  }

  @Test
  void itDoesSoOnANewerJavaWithNoWarning() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process");

    application(here, NewerJava.home()).run().assertPrinted("ran\nunseen\n");
  }

  @Test
  void aPluginFolderBringsARungThatTheJarLacks() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("container");

    CommandResult without =
        application(here, OWN_JAVA).with("--rung=container").run().assertStatus(1);
    assertThat(without.stdout()).contains("\"container\" is not installed", "dependencies");

    application(here, OWN_JAVA)
        .with("--rung=container")
        .env("AEGIS_PLUGINS", here.distribution().plugins())
        .run()
        .assertPrinted("ran\nunseen\n");
  }
}
