package aegis.rung.container;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Rung;
import aegis.testing.LinuxRungContract;
import org.junit.jupiter.api.Test;

class ContainerRungTest extends LinuxRungContract {
  @Override
  protected Rung rung() {
    return new ContainerRung();
  }

  @Test
  void theToolHasItsOwnHostNameAndProcessTree() throws Exception {
    assertThat(shell("uname -n; echo $PPID").stdout()).isEqualTo("sandbox\n1\n");
  }
}
