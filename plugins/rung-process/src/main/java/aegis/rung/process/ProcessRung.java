package aegis.rung.process;

import aegis.init.ForkServers;
import aegis.init.InitSandbox;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.toolkit.RungToolkit;
import java.util.Optional;

/** Namespaces, a private root, Landlock and seccomp, with no capability and no new privileges. */
public final class ProcessRung implements Rung {
  private final ForkServers forkServers = new ForkServers();

  @Override
  public RungDescriptor descriptor() {
    return RungToolkit.descriptor("process", "namespaces, Landlock and seccomp")
        .assurance("tested; trusts all of the host's kernel")
        .idleMemory(4L << 20)
        .option(
            ForkServers.OPTION, "off, or always; by default for a tool that is called again soon")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    return RungToolkit.probe(this, context);
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Optional<InitSandbox> forked = forkServers.open(spec, context);
    return forked.isPresent() ? forked.get() : RungToolkit.prepare(spec, context);
  }

  @Override
  public void shutdown() {
    forkServers.stop();
  }
}
