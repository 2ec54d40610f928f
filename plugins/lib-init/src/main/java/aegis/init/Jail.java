package aegis.init;

import aegis.linux.Self;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.util.List;

/** A sandbox of namespaces. It is the process rung, and it holds other rungs' emulators. */
public final class Jail {
  /** Root gets an ordinary number, so that programs do not try what only root can. */
  private static final long IN_PLACE_OF_ROOT = 1000;

  private Jail() {}

  public static long uid() {
    return Self.uid() == 0 ? IN_PLACE_OF_ROOT : Self.uid();
  }

  public static long gid() {
    return Self.gid() == 0 ? IN_PLACE_OF_ROOT : Self.gid();
  }

  public static InitSandbox open(SandboxSpec spec, RungContext context) throws RungException {
    return InitSandbox.open(
        spec,
        context,
        holdings -> {
          holdings.startGuard(context);
          return List.of(setup(spec, holdings));
        });
  }

  private static Setup setup(SandboxSpec spec, Holdings holdings) throws IOException {
    Setup setup = Setup.jail(uid(), gid()).network(spec.network());
    Layout layout = new Layout(spec);
    Layout.addProc(setup);
    Layout.addDevices(setup);
    layout.addFiles(setup, uid(), gid());
    Layout.seal(setup);
    layout.addRules(setup);
    if (layout.hasGrantedFolders()) {
      setup.hostSocketsInSight();
    }
    Allowance allowance = new Allowance(spec);
    allowance.addFallbacks(setup, layout.scratch());
    Allowance.join(holdings.cgroup(allowance.withInit()), setup);
    return setup;
  }
}
