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
          Feature.CPU_LIMIT);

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
   * Adds a note on this version of Landlock, and on the restriction that an old version makes
   * necessary.
   */
  public static Probe withLandlock(Probe probe, int abi) {
    String version = abi == 0 ? "no Landlock" : "Landlock " + abi;
    return probe.withNote(
        abi >= 9
            ? "seccomp and " + version
            : "seccomp and "
                + version
                + ", so a tool that can see a folder of yours cannot use Unix sockets");
  }
}
