package aegis.e2e;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Whoever lacks a part of the toolchain is told what to get. */
class Sel4WithoutSdkIT {
  private static final String RELEASES = "github.com/seL4/microkit/releases";

  private static CommandResult check(UserWorkspace here, String sdk, String options)
      throws IOException {
    here.write(
        "aegis.yaml",
        "rungs: {sel4: {%s}}\ntools: {t: {rung: sel4, command: [./t]}}".formatted(options));
    here.write("t", "#!");
    return here.aegis("check").env("MICROKIT_SDK", sdk).run();
  }

  @Test
  void allThatIsMissingIsNamedAtOnce() throws IOException {
    check(UserWorkspace.of(User.BUILDER), "", "qemu: no-qemu, compiler: no-gcc")
        .assertComplained(1, "MICROKIT_SDK is not set", RELEASES, "no-qemu", "no-gcc");
  }

  @Test
  void aFolderThatIsNoWholeSdkIsRefusedWithTheCause() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER);
    check(here, "sdk", "").assertComplained(1, "sdk is not a Microkit SDK", RELEASES);
    here.write("sdk/VERSION", "1.4.1\n");
    check(here, "sdk", "").assertComplained(1, "does not name Microkit 2 or later");
    here.write("sdk/VERSION", "2.3.0\n");
    check(here, "sdk", "").assertComplained(1, "bin/microkit is missing");
  }
}
