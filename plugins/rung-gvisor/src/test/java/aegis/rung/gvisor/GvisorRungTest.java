package aegis.rung.gvisor;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Rung;
import aegis.testing.LinuxRungContract;
import org.junit.jupiter.api.Test;

class GvisorRungTest extends LinuxRungContract {
  @Override
  protected Rung rung() {
    return new GvisorRung();
  }

  @Test
  void systemCallsAreAnsweredByAnotherKernel() throws Exception {
    ToolResult release = shell("uname -r");
    assertThat(release.stdout().strip())
        .isNotEmpty()
        .isNotEqualTo(System.getProperty("os.version"));
  }

  /** Under an old runsc, this needs the preloaded library. */
  @Test
  void lsCanListAFile() throws Exception {
    assertThat(shell("ls /usr/bin/env").stdout()).isEqualTo("/usr/bin/env\n");
  }
}
