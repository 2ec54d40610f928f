package aegis.rung.process;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Rung;
import aegis.testing.LinuxRungContract;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LandlockRungTest extends LinuxRungContract {
  @Override
  protected Rung rung() {
    return new LandlockRung();
  }

  @Test
  void theToolGetsATemporaryFolderThatIsRemovedAfterwards() throws Exception {
    String temporary = shell("cat > \"$TMPDIR/file\" && printf %s \"$TMPDIR\"").stdout();
    assertThat(Path.of(temporary)).isAbsolute().doesNotExist();
  }
}
