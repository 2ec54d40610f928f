package aegis.rung.container;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Probe;
import aegis.testing.LocalRungContext;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerProbeTest {
  @Test
  void aMissingRuntimeIsNamedWithTheOptionToCorrect(@TempDir Path cache) {
    Probe probe =
        new ContainerRung()
            .probe(new LocalRungContext(cache, Map.of("runtime", "no-such-runtime")));
    assertThat(probe.reason().orElseThrow()).contains("no-such-runtime");
    assertThat(probe.fix()).contains("the option \"runtime\"");
  }
}
