package aegis.e2e;

import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** {@link ConformIT} meets a fork server only where a check repeats a setup. This always does. */
class ForkServerIT {
  @Test
  void theProcessRungPassesTheKitWithEverySandboxForked() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process");
    ConformIT.assertPassed(
        here.aegis("conform", "process", "--json", "--option", "fork-server=always")
            // A grant below /tmp would not be in the shared root.
            .env("AEGIS_JAVA_OPTS", "-Djava.io.tmpdir=/var/tmp")
            .run());
  }
}
