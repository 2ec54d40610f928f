package aegis.rung.process;

import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.toolkit.RungToolkit;

/** Namespaces, a private root, Landlock and seccomp, with no capability and no new privileges. */
public final class ProcessRung implements Rung {
  @Override
  public RungDescriptor descriptor() {
    return RungToolkit.descriptor("process", "namespaces, Landlock and seccomp")
        .assurance("tested; trusts all of the host's kernel")
        .idleMemory(4L << 20)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    return RungToolkit.probe(this, context);
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    return RungToolkit.prepare(spec, context);
  }
}
