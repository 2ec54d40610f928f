package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** {@code ./aegis}, in a copy of the sources that was never built. */
@LongTest
class CheckoutIT {
  private UserWorkspace here;

  private CommandResult aegis(String path, String... arguments) throws IOException {
    return new TestCommand(User.BUILDER, here.folder(), "my clone/aegis")
        .with(arguments)
        .env("PATH", path)
        .env("AEGIS_STATE", here.state())
        .env("AEGIS_CLASS_CACHE", "off")
        .env(
            "MAVEN_OPTS",
            "-XX:TieredStopAtLevel=1 -Dmaven.repo.local=" + System.getProperty("localRepository"))
        .input("input")
        .run();
  }

  @Test
  void itBuildsWithNoCrossCompilerAndAgainOnlyAfterAChange() throws IOException {
    here = UserWorkspace.of(User.BUILDER).require("process").withOwnState();
    here.shell(
            """
            mkdir 'my clone' bin
            tar -C "$0" --exclude=target --exclude=.git --exclude=node_modules -c . | tar -C 'my clone' -x
            ln -s /usr/bin/* bin && ln -sf "$1" bin && rm -f bin/aarch64-*
            """)
        .with(Distribution.CHECKOUT.toString(), Live.program("mvn").toString())
        .succeed();
    String plain = here.path("bin").toString();

    CommandResult first = aegis(plain, "demo").assertStatus(0);
    assertThat(first.stderr()).startsWith("aegis: building");
    assertThat(first.stdout()).startsWith("An untrusted tool").contains("isolated-process ");
    aegis(plain, "run", "--", "cat").assertPrinted("input");

    here.write("my clone/aegis-api/src/main/java/Broken.java", "class Broken {");
    aegis(plain, "run", "--", "cat").assertComplained(125, "Broken.java", "the build failed");
  }
}
