package aegis.rung.process;

import aegis.init.Allowance;
import aegis.init.InitSandbox;
import aegis.init.Layout;
import aegis.init.Setup;
import aegis.init.Trial;
import aegis.init.UserNamespaces;
import aegis.linux.Self;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.util.List;

/** Namespaces, a private root, Landlock and seccomp, with no capability and no new privileges. */
public final class ProcessRung implements Rung {
  /** Root gets an ordinary number, so that programs do not try what only root can. */
  private static final long IN_PLACE_OF_ROOT = 1000;

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("process", "namespaces, Landlock and seccomp")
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
    long uid = Self.uid() == 0 ? IN_PLACE_OF_ROOT : Self.uid();
    long gid = Self.gid() == 0 ? IN_PLACE_OF_ROOT : Self.gid();
    Setup setup = Setup.jail(uid, gid);
    Layout layout = new Layout(spec);
    layout.addKernelFolders(setup);
    layout.addFiles(setup, uid, gid);
    Layout.seal(setup);
    layout.addRules(setup);
    if (layout.hasGrantedFolders()) {
      setup.hostSocketsInSight();
    }
    Allowance allowance = new Allowance(spec);
    allowance.addFallbacks(setup, layout.scratch());
    return InitSandbox.open(
        context,
        holdings -> {
          Allowance.join(holdings.cgroup(allowance.withInit()), setup);
          return List.of(setup);
        });
  }
}
