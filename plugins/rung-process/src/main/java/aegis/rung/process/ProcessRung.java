package aegis.rung.process;

import aegis.init.InitSandbox;
import aegis.init.LimitEnforcement;
import aegis.init.NamespaceSandbox;
import aegis.init.ProbeLaunch;
import aegis.init.UserNamespaces;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;

/** Namespaces, a private root, Landlock and seccomp, with no capability and no new privileges. */
public final class ProcessRung implements Rung {
  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("process", "namespaces, Landlock and seccomp")
        .assurance("tested; trusts all of the host's kernel")
        .idleMemory(4L << 20)
        .features(ProbeLaunch.EVERY_LINUX_FEATURE.toArray(Feature[]::new))
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe expected = LimitEnforcement.describe(Probe.usable(), true);
    try (InitSandbox trial = prepare(ProbeLaunch.spec(expected), context)) {
      return ProbeLaunch.onHostKernel(expected, trial.landlockAbi(), true);
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    return NamespaceSandbox.open(spec, context);
  }
}
