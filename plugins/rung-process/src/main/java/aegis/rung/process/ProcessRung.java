package aegis.rung.process;

import aegis.init.Allowance;
import aegis.init.InitSandbox;
import aegis.init.Jail;
import aegis.init.Trial;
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
        .features(
            Feature.SYSTEM_PROGRAMS,
            Feature.FILE_GRANTS,
            Feature.NESTED_GRANTS,
            Feature.HIDDEN_FILES,
            Feature.HIDDEN_PROCESSES,
            Feature.PRIVATE_TMP,
            Feature.LOOPBACK,
            Feature.SESSIONS,
            Feature.SIGNALS,
            Feature.MEMORY_LIMIT,
            Feature.PROCESS_LIMIT,
            Feature.CPU_LIMIT)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe expected = Allowance.describe(Probe.usable(), true);
    try (InitSandbox trial = prepare(Trial.spec(expected), context)) {
      return Trial.withLandlock(expected, trial.landlockAbi());
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    return Jail.open(spec, context);
  }
}
