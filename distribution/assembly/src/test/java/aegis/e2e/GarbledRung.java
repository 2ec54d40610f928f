package aegis.e2e;

import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;

/** A rung that runs nothing, and has control codes in all that it says, prints and throws. */
public final class GarbledRung implements Rung {
  private static final String TEXT = ControlCodesIT.TEXT;

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("garbled", TEXT)
        .features(Feature.SYSTEM_PROGRAMS, Feature.SESSIONS)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    System.err.println(TEXT);
    return System.getenv("AEGIS_TEST_ABSENT") == null ? Probe.usable() : Probe.unusable(TEXT, TEXT);
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) {
    throw new IllegalStateException(TEXT);
  }
}
