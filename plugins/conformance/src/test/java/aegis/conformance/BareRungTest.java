package aegis.conformance;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

/** The checks that need no feature really need none, and the host refuses all the rest. */
@NeedsBubblewrap
class BareRungTest extends ConformanceTests {
  @TempDir private Path plugins;

  @Override
  protected Conformance conformance() {
    return Conformance.of(TestRungJar.in(plugins), "bare").withCalls(16);
  }
}
