package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.util.List;

/**
 * A sandbox made of Linux namespaces. The process rung uses it for tools, and other rungs for their
 * emulators.
 */
public final class NamespaceSandbox {
  /** Root is mapped to an ordinary id, so that programs do not attempt what only root can do. */
  private static final long ID_FOR_ROOT = 1000;

  private NamespaceSandbox() {}

  public static long uid() {
    return CurrentProcess.uid() == 0 ? ID_FOR_ROOT : CurrentProcess.uid();
  }

  public static long gid() {
    return CurrentProcess.gid() == 0 ? ID_FOR_ROOT : CurrentProcess.gid();
  }

  public static InitSandbox open(SandboxSpec spec, RungContext context) throws RungException {
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          resources.startGuard(context);
          return List.of(setup(spec, resources));
        });
  }

  private static InitSetup setup(SandboxSpec spec, SandboxResources resources) throws IOException {
    InitSetup setup = InitSetup.jail(uid(), gid()).network(spec.network());
    RootLayout layout = new RootLayout(spec);
    RootLayout.addProc(setup);
    RootLayout.addDevices(setup);
    layout.addFiles(setup);
    ShownLimits shown = new ShownLimits(spec);
    shown.addMeminfo(setup);
    shown.addAnswers(setup);
    RootLayout.seal(setup);
    layout.addTool(setup);
    layout.addRules(setup);
    if (layout.hasGrantedFolders()) {
      setup.hostSocketsInSight().connectForTool();
    }
    LimitEnforcement enforcement = new LimitEnforcement(spec);
    enforcement.addFallbacks(setup, layout.scratch());
    LimitEnforcement.join(resources.cgroup(enforcement.withInit()), setup);
    return setup;
  }
}
