package aegis.rung.gvisor;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Probe;
import aegis.testing.LocalRungContext;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GvisorProbeTest {
  @Test
  void aMissingRuntimeIsNamedWithTheOptionToCorrect(@TempDir Path cache) {
    Probe probe =
        new GvisorRung().probe(new LocalRungContext(cache, Map.of("runsc", "no-such-runtime")));
    assertThat(probe.reason().orElseThrow()).contains("no-such-runtime");
    assertThat(probe.fix()).contains("the option \"runsc\"");
  }
}
