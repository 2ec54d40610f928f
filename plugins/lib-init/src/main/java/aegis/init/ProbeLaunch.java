package aegis.init;

import aegis.api.Limits;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.SandboxSpec;
import java.util.List;

/** Helps a rung's probe to test the rung by preparing a real sandbox. */
public final class ProbeLaunch {
  /** The features of a rung that gives the init a private Linux system, real or emulated. */
  public static final List<Feature> EVERY_LINUX_FEATURE =
      List.of(
          Feature.SYSTEM_PROGRAMS,
          Feature.FILE_GRANTS,
          Feature.NESTED_GRANTS,
          Feature.FILE_LOCKS,
          Feature.HIDDEN_FILES,
          Feature.HIDDEN_PROCESSES,
          Feature.PRIVATE_TMP,
          Feature.LOOPBACK,
          Feature.NETWORK,
          Feature.SESSIONS,
          Feature.SIGNALS,
          Feature.MEMORY_LIMIT,
          Feature.PROCESS_LIMIT,
          Feature.CPU_LIMIT,
          Feature.HIDE,
          Feature.HOME_LINKS,
          Feature.TRACE,
          Feature.JOINED_OUTPUT,
          Feature.VISIBLE_LIMITS,
          Feature.TERMINALS,
          Feature.UNIX_SOCKETS,
          Feature.ACCESS_REPORTS,
          Feature.VOLUMES,
          Feature.STAGED_FOLDERS,
          Feature.IMAGES,
          Feature.STORED_IMAGES);

  private ProbeLaunch() {}

  /**
   * Returns the spec of a sandbox with no files, under each limit that the probe expects to hold.
   */
  public static SandboxSpec spec(Probe expected) {
    Limits limits = Limits.unset().withMemory(1L << 30);
    if (!expected.lacking().containsKey(Feature.PROCESS_LIMIT)) {
      limits = limits.withProcesses(256);
    }
    return SandboxSpec.builder().limits(limits, Limits.unset()).build();
  }

  /**
   * Completes the probe of a rung on the host's kernel: notes this version of Landlock, and takes
   * out what the kernel rules out.
   *
   * @param connectsForTool whether the rung uses {@link InitSetup#connectForTool}
   */
  public static Probe onHostKernel(Probe probe, int abi, boolean connectsForTool) {
    Probe noted = probe.withNote("seccomp and " + (abi == 0 ? "no Landlock" : "Landlock " + abi));
    boolean mayTrace = InitSetup.mayTraceChildren();
    if (abi < 9 && !(mayTrace && connectsForTool)) {
      noted =
          noted.without(
              Feature.UNIX_SOCKETS,
              "Before Landlock 9, nothing here could keep a tool from the host's sockets");
    }
    if (!mayTrace) {
      for (Feature feature :
          List.of(Feature.TRACE, Feature.VISIBLE_LIMITS, Feature.ACCESS_REPORTS)) {
        noted = noted.without(feature, "Set the sysctl kernel.yama.ptrace_scope to 1");
      }
    }
    return noted;
  }
}
