package aegis.e2e;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** On a system that is not Linux, each way in says what to do. The system's name is faked. */
class OtherSystemIT {
  private static final String FIX = "Run it in a Linux VM or WSL 2";

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
    here.write("bin/uname", "#!/bin/sh\necho Darwin\n");
  }

  private TestCommand onDarwin(String... words) throws IOException {
    return here.command(words).env("PATH", here.path("bin") + ":" + Live.PATH);
  }

  @Test
  void theCheckoutBuildsNothing() throws IOException {
    onDarwin(Distribution.CHECKOUT + "/aegis", "demo").run().assertComplained(125, "Darwin", FIX);
  }

  @Test
  void theLauncherStartsNoJava() throws IOException {
    here.require("process");

    onDarwin(Live.program("bwrap").toString(), "--dev-bind", "/", "/", "--tmpfs", "/proc")
        .with(here.distribution().launcher().toString(), "demo")
        .run()
        .assertComplained(125, "Darwin", FIX);
  }

  @Test
  void theHostIsNotBuilt() throws IOException {
    here.aegis("doctor")
        .env("AEGIS_JAVA_OPTS", "-Dos.name=FreeBSD")
        .run()
        .assertComplained(1, "FreeBSD", FIX);
  }
}
