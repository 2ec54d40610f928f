package aegis.conformance;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The template of release 0.1.0, unchanged, still loads and passes every check. */
@NeedsBubblewrap
@Tag("slow")
class SoundRungTest extends ConformanceTests {
  @TempDir private Path plugins;

  @Override
  protected Conformance conformance() {
    return Conformance.of(TestRungJar.in(plugins), "bubblewrap");
  }
}
