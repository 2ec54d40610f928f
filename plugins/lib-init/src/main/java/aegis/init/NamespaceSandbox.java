package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.util.List;

/** A sandbox of namespaces. It is the process rung, and it holds other rungs' emulators. */
public final class NamespaceSandbox {
  /** Root gets an ordinary number, so that programs do not try what only root can. */
  private static final long IN_PLACE_OF_ROOT = 1000;

  private NamespaceSandbox() {}

  public static long uid() {
    return CurrentProcess.uid() == 0 ? IN_PLACE_OF_ROOT : CurrentProcess.uid();
  }

  public static long gid() {
    return CurrentProcess.gid() == 0 ? IN_PLACE_OF_ROOT : CurrentProcess.gid();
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

  private static InitSetup setup(SandboxSpec spec, SandboxResources holdings) throws IOException {
    InitSetup setup = InitSetup.jail(uid(), gid()).network(spec.network());
    RootLayout layout = new RootLayout(spec);
    RootLayout.addProc(setup);
    RootLayout.addDevices(setup);
    layout.addFiles(setup, uid(), gid());
    RootLayout.seal(setup);
    layout.addRules(setup);
    if (layout.hasGrantedFolders()) {
      setup.hostSocketsInSight();
    }
    LimitEnforcement allowance = new LimitEnforcement(spec);
    allowance.addFallbacks(setup, layout.scratch());
    LimitEnforcement.join(holdings.cgroup(allowance.withInit()), setup);
    return setup;
  }
}
