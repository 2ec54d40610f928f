package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The profile for Ubuntu. No test loads it, which would change the machine. */
class AppArmorIT {
  @Test
  void theProfileCompiles() throws IOException {
    Path parser = Live.program("apparmor_parser");
    Live.assume(
        Files.exists(Path.of("/etc/apparmor.d/abi/4.0")),
        "the profile is for AppArmor 4, which first restricts user namespaces, and this is older");
    Path profile =
        Distribution.CHECKOUT.resolve(
            "plugins/lib-init/src/main/resources/aegis/init/aegis.apparmor");
    CommandResult compiled =
        UserWorkspace.of(User.BUILDER)
            .command(parser.toString(), "-QK", "--names", profile.toString())
            .succeed();
    assertThat(compiled.stdout()).isEqualTo("aegis\n");
  }
}
