package aegis.init;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.linux.Cgroup;
import aegis.linux.Cgroups;
import aegis.linux.Self;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.SandboxSpec;
import java.util.List;
import java.util.Optional;

/** Decides what enforces each limit: a cgroup if the host may make one, and otherwise the init. */
public final class Allowance {
  public static final String DELEGATE =
      "Run Aegis in a cgroup of its own: systemd-run --user --scope -p Delegate=yes aegis ...";

  /** The init's own process. It has a second thread only while it meters. */
  private static final int OWN_TASKS = 1;

  private final SandboxSpec spec;
  private final Cgroups cgroups = Cgroups.here();

  public Allowance(SandboxSpec spec) {
    this.spec = spec;
  }

  /**
   * Adds to a probe how limits are enforced here.
   *
   * @param ownUser whether the sandbox's processes are counted apart from the user's others
   */
  public static Probe describe(Probe usable, boolean ownUser) {
    Cgroups cgroups = Cgroups.here();
    Probe probe =
        usable.withNote(
            cgroups.enforces(Limit.MEMORY)
                ? "memory is limited by " + cgroups.describe(Limit.MEMORY)
                : "memory is sampled, since no cgroup is delegated: a tool is killed a few"
                    + " milliseconds after it passes the limit, and the kernel's own buffers are"
                    + " not counted");
    if (cgroups.enforces(Limit.PROCESSES)) {
      probe = probe.withNote("processes are limited by " + cgroups.describe(Limit.PROCESSES));
    } else if (ownUser && Self.uid() != 0) {
      probe = probe.withNote("processes are limited by RLIMIT_NPROC");
    } else {
      probe = probe.without(Feature.PROCESS_LIMIT, "No pids cgroup is delegated. " + DELEGATE);
    }
    return cgroups.enforces(Limit.CPUS)
        ? probe.withNote("CPU is limited by " + cgroups.describe(Limit.CPUS))
        : probe.without(Feature.CPU_LIMIT, "No cpu cgroup is delegated. " + DELEGATE);
  }

  /** Returns the limits for a cgroup that holds the init and the tool. */
  public Limits withInit() {
    Limits limits = spec.limits();
    return tasks().map(limits::withProcesses).orElse(limits);
  }

  private boolean isMetered() {
    return spec.limits().bounds(Limit.MEMORY) && !cgroups.enforces(Limit.MEMORY);
  }

  private Optional<Integer> tasks() {
    return spec.limits().processes().map(count -> count + OWN_TASKS + (isMetered() ? 1 : 0));
  }

  /** Has the init enforce what no cgroup does. These private folders count as memory. */
  public void addFallbacks(Setup setup, List<String> memoryFolders) {
    if (isMetered()) {
      setup.add("meter", spec.limits().memory().orElseThrow());
      memoryFolders.forEach(path -> setup.add("meter-files", path));
      if (spec.isAsked(Limit.MEMORY)) {
        setup.add("only-metered-memory", "");
      }
    }
    if (!cgroups.enforces(Limit.PROCESSES)) {
      tasks().ifPresent(count -> setup.add("tasks", count));
    }
  }

  /** Has an init that has a kernel to itself enforce memory and processes within it. */
  public void addWithinOwnKernel(Setup setup) {
    Limits limits = spec.limits();
    limits.memory().ifPresent(bytes -> setup.add("meter", bytes).add("own-kernel", ""));
    int own = OWN_TASKS + (limits.bounds(Limit.MEMORY) ? 1 : 0);
    limits.processes().ifPresent(count -> setup.add("tasks", count + own));
  }

  /** Has the guard's child join a cgroup. */
  public static void join(Cgroup cgroup, Setup guard) {
    cgroup.unifiedFolder().ifPresent(folder -> guard.add("cgroup2", folder));
    cgroup.entrances().forEach(file -> guard.add("cgroup", file));
    watch(cgroup, guard);
  }

  /** Has the init inside a container join a cgroup, by descriptors from 3 up that it inherits. */
  public static void joinFromInside(Cgroup cgroup, Setup guard, Setup guest) {
    cgroup.entrances().forEach(file -> guard.add("pass-cgroup", file));
    guest.add("passed-cgroups", cgroup.entrances().size());
    watch(cgroup, guard);
  }

  private static void watch(Cgroup cgroup, Setup guard) {
    cgroup.memoryToWatch().ifPresent(folder -> guard.add("watch-memory", folder));
  }
}
