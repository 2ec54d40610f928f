package aegis.init;

import aegis.linux.Cgroup;
import aegis.linux.ScratchFolder;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A sandbox on the host's kernel whose namespaces another program makes. */
public final class LaunchedSandbox {
  /** Returns the command that starts the init in this root, with this many extra descriptors. */
  public interface CommandFactory {
    List<String> make(RuntimeRoot root, int descriptors) throws IOException, RungException;
  }

  private static final String MEMINFO_COPY = "/.meminfo";

  private LaunchedSandbox() {}

  public static InitSandbox open(SandboxSpec spec, RungContext context, CommandFactory factory)
      throws RungException {
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          Path folder = resources.hold(ScratchFolder.in(context.cache())).path();
          RootLayout layout = new RootLayout(spec);
          InitSetup guest = guestSetup(spec, layout);
          addMounts(guest, spec, layout, folder);
          RuntimeRoot root = new RuntimeRoot(layout, folder, context);
          // crun 1.8 refuses to start if both cgroup versions are mounted, even with cgroups
          // disabled.
          root.guard().hideOutside("/sys/fs/cgroup/unified");
          LimitEnforcement enforcement = new LimitEnforcement(spec);
          enforcement.addFallbacks(guest, layout.scratch());
          Cgroup cgroup = resources.cgroup(enforcement.withInit());
          LimitEnforcement.joinFromInside(cgroup, root.guard(), guest);
          return List.of(root.guard().run(factory.make(root, cgroup.joinFiles().size())), guest);
        });
  }

  private static InitSetup guestSetup(SandboxSpec spec, RootLayout layout) throws IOException {
    InitSetup guest = InitSetup.guest().asOrdinaryUser().network(spec.network());
    guest.add(Step.HOSTNAME, InitSetup.HOSTNAME);
    for (String kind : List.of("net", "ipc", "uts")) {
      Path link = Path.of("/proc/self/ns", kind);
      guest.add(Step.HOST_NAMESPACE, link, Files.readSymbolicLink(link));
    }
    layout.addTool(guest);
    layout.addRules(guest);
    new ShownLimits(spec).addAnswers(guest);
    return layout.hasGrantedFolders() ? guest.hostSocketsInSight().connectForTool() : guest;
  }

  /** Adds the mounts that must come after the launcher's own. */
  private static void addMounts(InitSetup guest, SandboxSpec spec, RootLayout layout, Path folder)
      throws IOException {
    RootLayout.MASKED.forEach(path -> guest.add(Step.MASK, path, "/dev/null"));
    Optional<String> meminfo = new ShownLimits(spec).meminfo();
    if (meminfo.isPresent()) {
      Path copy = Files.writeString(folder.resolve("meminfo"), meminfo.get());
      layout.show(MEMINFO_COPY, copy.toRealPath());
      guest.add(Step.MASK, ShownLimits.MEMINFO, MEMINFO_COPY);
    }
    // A launcher that binds /dev again would list it twice, which confuses Chromium's start script.
    if (layout.leaveSharedMemoryToRuntime()) {
      guest.add(
          Step.LATE_TMPFS, RootLayout.SHARED_MEMORY, String.join(",", layout.scratchOptions()));
    }
  }
}
