package aegis.vm;

import aegis.api.Limit;
import aegis.api.Limits;

/** The size of a guest. Each size has a snapshot of its own, so sizes come in steps. */
public record GuestSize(long mebibytes, int processors) {
  private static final long STEP = 256;
  private static final long WITHOUT_LIMIT = 4096;
  private static final long FOR_THE_KERNEL = 128;

  /** What the monitor and the file server may use beside the guest's memory. */
  private static final long FOR_THE_HELPERS = 256;

  private static final int MOST_PROCESSORS = 32;

  static GuestSize of(Limits limits) {
    long tool =
        limits
            .memory()
            .map(bytes -> (bytes - 1) / (STEP << 20) + 1)
            .map(n -> n * STEP)
            .orElse(WITHOUT_LIMIT);
    int most = Math.min(MOST_PROCESSORS, Runtime.getRuntime().availableProcessors());
    int processors = limits.cpus().map(cores -> (int) Math.min(most, Math.ceil(cores))).orElse(1);
    // The kernel keeps a 64th of the memory to describe it.
    return new GuestSize(tool + tool / 32 + FOR_THE_KERNEL, processors);
  }

  /** Returns the bytes that the file server may spend on the names that the guest remembers. */
  long fileServerBudget() {
    return (mebibytes << 20) / 8;
  }

  /**
   * Returns the limits for the host's cgroup, whose processes are the helpers' and not the tool's.
   */
  Limits outside(Limits limits) {
    return limits
        .without(Limit.PROCESSES)
        .withMemory(((mebibytes + FOR_THE_HELPERS) << 20) + fileServerBudget());
  }
}
