package aegis.wasm;

import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import run.endive.runtime.Instance;
import run.endive.wasm.Parser;

/**
 * Runs WASI programs in Endive, an interpreter inside the host's JVM. It uses only the SPI, since
 * its tools are not Linux processes.
 */
public final class WasmRung implements Rung {
  /** The smallest module: a magic number and a version. */
  private static final byte[] EMPTY_MODULE = {0, 'a', 's', 'm', 1, 0, 0, 0};

  /** Called by the host, once. */
  public WasmRung() {}

  /**
   * Offers no file grants, because Endive cannot show a folder read-only. Offers no memory limit,
   * because it cannot count what the interpreter allocates beside the tool's linear memory.
   */
  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("wasm", "a WebAssembly interpreter in the host's JVM")
        .assurance("an example; trusts Endive")
        .programFormat("wasm")
        .idleMemory(0)
        .features(
            Feature.HIDDEN_FILES, Feature.HIDDEN_PROCESSES, Feature.PRIVATE_TMP, Feature.SESSIONS)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Instance.builder(Parser.parse(EMPTY_MODULE)).build();
    return Probe.usable()
        .withNote("a tool has 256 MiB of linear memory, and 64 MiB for files in /tmp and its home")
        .withNote("a hostile tool can exhaust the host's heap in other ways");
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) {
    return new WasmSandbox(spec);
  }
}
