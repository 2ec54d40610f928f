package aegis.rung.gvisor;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.ProbeLaunch;
import aegis.init.RootLayout;
import aegis.init.RuntimeRoot;
import aegis.init.ShownLimits;
import aegis.init.UserNamespaces;
import aegis.linux.ScratchFolder;
import aegis.oci.OciBundle;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import aegis.toolkit.RungToolkit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** gVisor's own kernel answers the tool's system calls. runsc runs alone, with no daemon. */
public final class GvisorRung implements Rung {
  /** What gVisor's kernel and file server may use beside the tool's own memory. */
  private static final long OWN_MEMORY = 192L << 20;

  /** gVisor's kernel keeps file locks to itself, and cannot pass a system call to the init. */
  @Override
  public RungDescriptor descriptor() {
    return RungToolkit.descriptor(
            "gvisor", "gVisor's kernel in user space", Feature.FILE_LOCKS, Feature.ACCESS_REPORTS)
        .assurance("tested; trusts gVisor, or else the few host calls that it makes")
        .option("runsc", "the program, by name or path")
        .option("platform", "how gVisor catches system calls: systrap, ptrace or kvm")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe probe = LimitEnforcement.describeOwnKernel(Probe.usable(), "sampled by gVisor's count");
    try (InitSandbox trial = prepare(ProbeLaunch.spec(probe), context)) {
      Runsc runsc = Runsc.find(context);
      Probe usable = probe.withNote("runs " + runsc.path());
      return runsc.slowness().map(usable::withNote).orElse(usable);
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Runsc runsc = Runsc.find(context);
    List<String> flags =
        new ArrayList<>(
            List.of("--rootless", "--ignore-cgroups", "--network=none", "--overlay2=none"));
    context.option("platform").ifPresent(platform -> flags.add("--platform=" + platform));
    // Linux refuses to remove or rename a mount point only within the mount's own namespace. The
    // file server is in that of the mounts that hide paths, and gVisor's kernel is not.
    if (!spec.hidden().isEmpty() && runsc.hasDirectFs()) {
      flags.add("--directfs=false");
    }
    RootLayout layout = new RootLayout(spec);
    layout.renumberInodes();
    if (runsc.needsCompatibilityLibrary()) {
      CompatibilityLibrary.add(layout, spec, context);
    }
    InitSetup guest =
        InitSetup.guest()
            .onEmulatedKernel()
            .asOrdinaryUser()
            .network(spec.network())
            .withoutAttributes();
    layout.addTool(guest);
    // gVisor's own tmpfs needs no file server. Semaphores also depend on it, since only there do
    // two names of a file share its memory.
    Set<String> ownScratch = layout.leaveScratchToRuntime();
    List<String> hostScratch =
        layout.scratch().stream().filter(path -> !ownScratch.contains(path)).toList();
    new LimitEnforcement(spec).addWithinOwnKernel(guest, hostScratch);
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          Path folder = resources.hold(ScratchFolder.in(context.cache())).path();
          RuntimeRoot root = new RuntimeRoot(layout, folder, context);
          OciBundle bundle = new OciBundle(folder, root.path(), layout.hasWritableRoot());
          // gVisor caches its root, which suits only the system's files.
          hostScratch.forEach(path -> bundle.declare(path, "rbind", "rw"));
          layout.onVolumes().keySet().forEach(path -> bundle.declare(path, "rbind", "rw"));
          ownScratch.forEach(path -> bundle.declareTmpfs(path, layout.scratchOptions()));
          layout.readOnlyFolders().forEach(path -> bundle.declare(path, "rbind", "ro"));
          spec.files().stream()
              .filter(file -> !file.isSystem())
              .forEach(
                  file -> bundle.declare(file.path(), "rbind", file.isWritable() ? "rw" : "ro"));
          new ShownLimits(spec).addForEmulatedKernel(root.guard(), folder, guest);
          if (spec.allowsTrace()) {
            root.guard().forbidSetId();
          }
          LimitEnforcement.join(resources.cgroup(hostCgroupLimits(spec.limits())), root.guard());
          return List.of(
              root.guard().enlargeChannel().run(bundle.write(runsc.path(), flags, List.of())),
              guest);
        });
  }

  /** The host's cgroup holds gVisor too, whose threads are not the tool's. */
  private static Limits hostCgroupLimits(Limits limits) {
    Limits shared = limits.without(Limit.PROCESSES);
    return limits.memory().map(bytes -> shared.withMemory(bytes + OWN_MEMORY)).orElse(shared);
  }
}
