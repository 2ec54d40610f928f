package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * A sandbox made of Linux namespaces. The process rung uses it for tools, and other rungs for their
 * emulators.
 */
public final class NamespaceSandbox {
  /** Root is mapped to an ordinary id, so that programs do not attempt what only root can do. */
  private static final long ID_FOR_ROOT = 1000;

  /** The steps that all sandboxes of one tool share. A tool keeps its spec for all its calls. */
  private static final Map<SandboxSpec, InitSetup> SHARED =
      Collections.synchronizedMap(new WeakHashMap<>());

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
          return List.of(inCgroup(sharedSetup(spec).copy(), spec, resources));
        });
  }

  /** Returns all steps but those of the cgroup. The caller must not add to them. */
  static InitSetup sharedSetup(SandboxSpec spec) {
    InitSetup shared = SHARED.get(spec);
    if (shared == null) {
      shared = sharedSteps(spec).copy();
      SHARED.put(spec, shared);
    }
    return shared;
  }

  /** Makes the sandbox's cgroup, and adds the steps that join it. */
  static InitSetup inCgroup(InitSetup setup, SandboxSpec spec, SandboxResources resources)
      throws IOException {
    LimitEnforcement.join(resources.cgroup(new LimitEnforcement(spec).withInit()), setup);
    return setup;
  }

  private static InitSetup sharedSteps(SandboxSpec spec) {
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
    new LimitEnforcement(spec).addFallbacks(setup, layout.scratch());
    return setup;
  }
}
