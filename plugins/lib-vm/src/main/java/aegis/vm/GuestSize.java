package aegis.vm;

import aegis.api.Limit;
import aegis.api.Limits;

/**
 * A guest's memory and processor count. Each size needs its own snapshot, so memory is rounded up
 * to a fixed step.
 */
public record GuestSize(long mebibytes, int processors) {
  private static final long STEP_MIB = 256;
  private static final long DEFAULT_MIB = 4096;
  private static final long KERNEL_MIB = 128;

  /** The memory that the monitor and the file server may use in addition to the guest's. */
  private static final long HELPERS_MIB = 256;

  private static final int MAX_PROCESSORS = 32;

  static GuestSize of(Limits limits) {
    long tool =
        limits
            .memory()
            .map(bytes -> (bytes - 1) / (STEP_MIB << 20) + 1)
            .map(n -> n * STEP_MIB)
            .orElse(DEFAULT_MIB);
    int max = Math.min(MAX_PROCESSORS, Runtime.getRuntime().availableProcessors());
    int processors = limits.cpus().map(cores -> (int) Math.min(max, Math.ceil(cores))).orElse(1);
    // The kernel uses a 64th of the memory for its page descriptors. Allow twice that.
    return new GuestSize(tool + tool / 32 + KERNEL_MIB, processors);
  }

  /** Returns how many bytes the file server may use for the names that the guest has looked up. */
  long fileServerBudget() {
    return (mebibytes << 20) / 8;
  }

  /**
   * Returns the limits for the cgroup on the host. It holds the monitor and the file server, so the
   * tool's process limit does not apply to it.
   */
  Limits hostLimits(Limits limits) {
    return limits
        .without(Limit.PROCESSES)
        .withMemory(((mebibytes + HELPERS_MIB) << 20) + fileServerBudget());
  }
}
