package aegis.rung.process;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Rung;
import aegis.testing.LinuxRungContract;
import org.junit.jupiter.api.Test;

class ProcessRungTest extends LinuxRungContract {
  @Override
  protected Rung rung() {
    return new ProcessRung();
  }

  @Test
  void theToolHasItsOwnHostNameAndProcessTree() throws Exception {
    assertThat(shell("uname -n; echo $PPID").stdout()).isEqualTo("sandbox\n1\n");
  }
}
