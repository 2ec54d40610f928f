package aegis.wasm;

import aegis.conformance.Conformance;
import aegis.conformance.ConformanceTests;
import java.nio.file.Path;

/** Runs the conformance kit on the jar that this project builds, with the probe built for WASI. */
class WasmIT extends ConformanceTests {
  @Override
  protected Conformance conformance() {
    return Conformance.of(Path.of("target/plugins"), "wasm")
        .withProbe(Path.of("target/probe.wasm"));
  }
}
