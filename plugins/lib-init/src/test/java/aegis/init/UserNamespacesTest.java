package aegis.init;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Probe;
import aegis.spi.RungException;
import aegis.testing.LocalRungContext;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserNamespacesTest {
  private static final int EPERM = 1;
  private static final int ENOSYS = 38;

  @TempDir Path cache;

  private Probe explain(RungException failure) {
    return UserNamespaces.explain(failure, new LocalRungContext(cache, Map.of()));
  }

  @Test
  void theCodeOfAnErrorChoosesTheAdviceAndItsTextDoesNot() {
    assertThat(explain(new InitException(InitError.NAMESPACES, EPERM, "any text")).fix())
        .contains("process-landlock");
    assertThat(explain(new InitException(InitError.OTHER, EPERM, "cannot show /namespaces")).fix())
        .doesNotContain("process-landlock");
  }

  @Test
  void aMissingSystemCallAsksForANewerKernel() {
    assertThat(explain(new InitException(InitError.OTHER, ENOSYS, "any text")).fix())
        .contains("Linux 5.14");
  }

  @Test
  void aRuntimesOwnReportOfRefusedNamespacesIsRecognized() {
    assertThat(
            explain(new InitException(InitError.NO_REPORT, 0, "failed to unshare namespaces"))
                .fix())
        .contains("process-landlock");
  }
}
