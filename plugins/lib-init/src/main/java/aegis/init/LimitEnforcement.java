package aegis.init;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.linux.Cgroup;
import aegis.linux.CgroupFactory;
import aegis.linux.CurrentProcess;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.SandboxSpec;
import java.util.List;

/** Decides what enforces each limit: a cgroup if the host may make one, and otherwise the init. */
public final class LimitEnforcement {
  public static final String DELEGATE =
      "Run Aegis in a cgroup of its own: systemd-run --user --scope -p Delegate=yes aegis ...";

  private final SandboxSpec spec;
  private final CgroupFactory cgroups = CgroupFactory.here();

  public LimitEnforcement(SandboxSpec spec) {
    this.spec = spec;
  }

  /**
   * Adds to a probe how limits are enforced here.
   *
   * @param ownUser whether the sandbox's processes are counted apart from the user's others
   */
  public static Probe describe(Probe usable, boolean ownUser) {
    CgroupFactory cgroups = CgroupFactory.here();
    Probe probe =
        usable.withNote(
            cgroups.enforces(Limit.MEMORY)
                ? "memory is limited by " + cgroups.describe(Limit.MEMORY)
                : "memory is sampled, since no cgroup is delegated: a tool is killed a few"
                    + " milliseconds after it passes the limit, and the kernel's own buffers are"
                    + " not counted");
    if (cgroups.enforces(Limit.PROCESSES)) {
      probe = probe.withNote("processes are limited by " + cgroups.describe(Limit.PROCESSES));
    } else if (ownUser && CurrentProcess.uid() != 0) {
      probe = probe.withNote("processes are limited by RLIMIT_NPROC");
    } else {
      probe = probe.without(Feature.PROCESS_LIMIT, "No pids cgroup is delegated. " + DELEGATE);
    }
    return describeCpu(probe);
  }

  /**
   * As {@link #describe}, for a sandbox with its own kernel. {@code memory} says how that kernel
   * limits memory.
   */
  public static Probe describeOwnKernel(Probe usable, String memory) {
    CgroupFactory cgroups = CgroupFactory.here();
    String outside =
        cgroups.enforces(Limit.MEMORY)
            ? ", and bounded from outside by " + cgroups.describe(Limit.MEMORY)
            : "";
    return describeCpu(
        usable
            .withNote("memory is " + memory + outside)
            .withNote("processes are limited by the sandbox's own kernel"));
  }

  private static Probe describeCpu(Probe probe) {
    CgroupFactory cgroups = CgroupFactory.here();
    return cgroups.enforces(Limit.CPUS)
        ? probe.withNote("CPU is limited by " + cgroups.describe(Limit.CPUS))
        : probe.without(Feature.CPU_LIMIT, "No cpu cgroup is delegated. " + DELEGATE);
  }

  /** Returns the limits for a cgroup that holds the init and the tool. */
  public Limits withInit() {
    return withOwnTasks(isMetered());
  }

  private Limits withMeteringInit() {
    return withOwnTasks(spec.limits().bounds(Limit.MEMORY));
  }

  private boolean isMetered() {
    return spec.limits().bounds(Limit.MEMORY) && !cgroups.enforces(Limit.MEMORY);
  }

  /** Tells whether {@link #addFallbacks} forbids the memory that sampling would miss. */
  boolean allowsOnlyMeteredMemory() {
    return isMetered() && spec.isAsked(Limit.MEMORY);
  }

  /** The init is one task, and has a second thread while it samples memory. */
  private Limits withOwnTasks(boolean metering) {
    Limits limits = spec.limits();
    return limits.processes().map(n -> limits.withProcesses(n + (metering ? 2 : 1))).orElse(limits);
  }

  /**
   * Has the init enforce what no cgroup does. The files in the given private folders count as
   * memory.
   */
  public void addFallbacks(InitSetup setup, List<String> memoryFolders) {
    if (isMetered()) {
      addMeter(setup, memoryFolders);
      forbidUnmeteredMemory(setup);
    }
    if (!cgroups.enforces(Limit.PROCESSES)) {
      withInit().processes().ifPresent(count -> setup.add(Step.TASKS, count));
    }
  }

  /** Has an init that has a kernel to itself enforce memory and processes within it. */
  public void addWithinOwnKernel(InitSetup setup, List<String> memoryFolders) {
    addMeter(setup.add(Step.OWN_KERNEL), memoryFolders);
    withMeteringInit().processes().ifPresent(count -> setup.add(Step.TASKS, count));
  }

  /** Has a guest's kernel apply the limits to the tool, and not to the init. */
  public void addInGuest(InitSetup setup) {
    spec.limits().memory().ifPresent(bytes -> setup.add(Step.GUEST_LIMIT, "memory.max", bytes));
    spec.limits().processes().ifPresent(count -> setup.add(Step.GUEST_LIMIT, "pids.max", count));
  }

  /**
   * Has the init read back the limits that an engine was given, because an engine may drop one
   * silently. The init then enforces a missing limit itself, or refuses to start. Returns the
   * limits to give the engine.
   */
  public Limits addReadBack(InitSetup setup, List<String> memoryFolders) {
    Limits limits = withMeteringInit();
    addMeter(setup.add(Step.READ_BACK), memoryFolders);
    forbidUnmeteredMemory(setup);
    limits.processes().ifPresent(count -> setup.add(Step.TASKS, count));
    limits.cpus().ifPresent(cores -> setup.add(Step.MILLICORES, Math.round(cores * 1000)));
    return limits;
  }

  private void addMeter(InitSetup setup, List<String> memoryFolders) {
    spec.limits().memory().ifPresent(bytes -> setup.add(Step.METER, bytes));
    memoryFolders.forEach(path -> setup.add(Step.METER_FILES, path));
  }

  /**
   * A limit that was asked for must be impossible to evade. A default limit must not break any
   * program.
   */
  private void forbidUnmeteredMemory(InitSetup setup) {
    if (spec.isAsked(Limit.MEMORY)) {
      setup.add(Step.ONLY_METERED_MEMORY);
    }
  }

  /** Has the guard's child join a cgroup. */
  public static void join(Cgroup cgroup, InitSetup guard) {
    cgroup.unifiedFolder().ifPresent(folder -> guard.add(Step.CGROUP2, folder));
    cgroup.joinFiles().forEach(file -> guard.add(Step.CGROUP, file));
    watchMemory(cgroup, guard);
  }

  /** Has the init inside a container join a cgroup, by descriptors from 3 up that it inherits. */
  public static void joinFromInside(Cgroup cgroup, InitSetup guard, InitSetup guest) {
    cgroup.joinFiles().forEach(file -> guard.add(Step.PASS_CGROUP, file));
    guest.add(Step.PASSED_CGROUPS, cgroup.joinFiles().size());
    watchMemory(cgroup, guard);
  }

  private static void watchMemory(Cgroup cgroup, InitSetup guard) {
    cgroup.memoryToWatch().ifPresent(folder -> guard.add(Step.WATCH_MEMORY, folder));
  }
}
