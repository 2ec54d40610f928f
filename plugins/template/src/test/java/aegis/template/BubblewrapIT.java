package aegis.template;

import aegis.conformance.Conformance;
import aegis.conformance.ConformanceTests;
import java.nio.file.Path;

/** Runs each check of the conformance kit, as a test, on the jar that this project builds. */
class BubblewrapIT extends ConformanceTests {
  @Override
  protected Conformance conformance() {
    return Conformance.of(Path.of("target/plugins"), "bubblewrap");
  }
}
