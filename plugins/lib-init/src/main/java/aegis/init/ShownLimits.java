package aegis.init;

import aegis.linux.KernelFiles;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a tool is told of the machine's memory and processors: its own limits, where those are
 * lower. This enforces nothing. It lets runtimes size their heaps and thread pools to fit.
 */
public final class ShownLimits {
  public static final String MEMINFO = "/proc/meminfo";

  /** The C library counts the processors that this file names. */
  static final String ONLINE_PROCESSORS = "/sys/devices/system/cpu/online";

  private static final long MACHINE_MEMORY = machineMemory();

  private final SandboxSpec spec;

  public ShownLimits(SandboxSpec spec) {
    this.spec = spec;
  }

  private static long machineMemory() {
    Matcher total =
        Pattern.compile("MemTotal: *(\\d+)").matcher(KernelFiles.readOrEmpty(Path.of(MEMINFO)));
    return total.find() ? Long.parseLong(total.group(1)) << 10 : Long.MAX_VALUE;
  }

  Optional<Long> memory() {
    return spec.limits().memory().filter(bytes -> bytes < MACHINE_MEMORY);
  }

  /** Returns the CPU limit, rounded up to whole processors. */
  Optional<Integer> processors() {
    return spec.limits()
        .cpus()
        .map(cores -> (int) Math.ceil(cores))
        .filter(count -> count < Runtime.getRuntime().availableProcessors());
  }

  /** Returns the text for {@link #MEMINFO}. It is fixed, so it calls all the memory free. */
  public Optional<String> meminfo() {
    return memory()
        .map(
            bytes ->
                lines(bytes >> 10, "MemTotal", "MemFree", "MemAvailable")
                    + lines(0, "Buffers", "Cached", "SwapCached", "Active", "Inactive")
                    + lines(0, "SwapTotal", "SwapFree", "Shmem", "Slab", "SReclaimable"));
  }

  private static String lines(long kibibytes, String... names) {
    return Stream.of(names)
        .map(name -> name + ":" + " ".repeat(16 - name.length()) + kibibytes + " kB\n")
        .collect(Collectors.joining());
  }

  /** Has the init answer the system calls that ask for the memory and the processors. */
  public void addAnswers(InitSetup setup) {
    memory().ifPresent(bytes -> setup.add(Step.SHOW_MEMORY, bytes));
    processors().ifPresent(count -> setup.add(Step.SHOW_PROCESSORS, count));
  }

  /** Has the init cover the sandbox's {@link #MEMINFO}. */
  void addMeminfo(InitSetup setup) {
    meminfo().ifPresent(text -> setup.add(Step.COVER, MEMINFO, text));
  }

  /**
   * For a runtime whose own kernel takes its memory from the {@link #MEMINFO} that the runtime
   * sees.
   *
   * @param scratch a folder of the host, which lasts as long as the sandbox
   */
  public void addForEmulatedKernel(InitSetup guard, Path scratch, InitSetup guest)
      throws IOException {
    Optional<String> text = meminfo();
    if (text.isPresent()) {
      guard.add(
          Step.MEMINFO_OUTSIDE,
          Files.createDirectory(scratch.resolve("proc")),
          Files.writeString(scratch.resolve("meminfo"), text.get()).toRealPath());
    }
    processors().ifPresent(count -> guest.add(Step.PIN_PROCESSORS, count));
  }
}
