package aegis.init;

import aegis.api.Limits;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.SandboxSpec;
import java.util.List;

/** What a probe needs to judge a rung by a real launch. */
public final class ProbeLaunch {
  /** What a rung offers if it gives the init a Linux of its own, or what looks like one. */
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

  /** Adds to a probe what this version of Landlock leaves to other means. */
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
