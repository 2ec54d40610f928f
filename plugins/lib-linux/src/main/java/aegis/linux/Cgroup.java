package aegis.linux;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.linux.CgroupFactory.Home;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One sandbox's limits: a folder in each hierarchy that holds one of them. */
public final class Cgroup implements Closeable {
  private static final long PERIOD_MICROS = 100_000;
  private static final Duration TO_EMPTY = Duration.ofSeconds(5);

  private final String name = StaleResources.newName();
  private final Map<Limit, Home> homes;

  /** By folder. A record as the key would cost each start of the JVM 10 ms to link its hashCode. */
  private final Map<Path, Home> made = new LinkedHashMap<>();

  private Cgroup(Map<Limit, Home> homes) {
    this.homes = homes;
  }

  static Cgroup create(Map<Limit, Home> homes, Limits limits) throws IOException {
    Cgroup cgroup = new Cgroup(homes);
    try {
      for (Map.Entry<Limit, Home> entry : homes.entrySet()) {
        cgroup.set(entry.getKey(), entry.getValue(), limits);
      }
      return cgroup;
    } catch (IOException e) {
      cgroup.close();
      throw e;
    }
  }

  private void set(Limit limit, Home home, Limits limits) throws IOException {
    Path folder = folder(home);
    if (!made.containsKey(folder)) {
      Files.createDirectory(folder);
      made.put(folder, home);
    }
    if (limit == Limit.MEMORY) {
      limitMemory(folder, home.unified(), limits.memory().orElseThrow());
    } else if (limit == Limit.PROCESSES) {
      KernelFiles.write(folder.resolve("pids.max"), limits.processes().orElseThrow());
    } else {
      long quota = Math.round(limits.cpus().orElseThrow() * PERIOD_MICROS);
      if (home.unified()) {
        KernelFiles.write(folder.resolve("cpu.max"), quota + " " + PERIOD_MICROS);
      } else {
        KernelFiles.write(folder.resolve("cpu.cfs_period_us"), PERIOD_MICROS);
        KernelFiles.write(folder.resolve("cpu.cfs_quota_us"), quota);
      }
    }
  }

  private static void limitMemory(Path folder, boolean unified, long bytes) throws IOException {
    KernelFiles.write(folder.resolve(unified ? "memory.max" : "memory.limit_in_bytes"), bytes);
    Path swap = folder.resolve(unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
    if (Files.exists(swap)) {
      KernelFiles.write(swap, unified ? 0 : bytes);
    } else if (!unified) {
      KernelFiles.write(folder.resolve("memory.swappiness"), 0);
    }
    // Version 1 inherits a disabled OOM killer, under which a tool would hang at its limit.
    KernelFiles.write(
        folder.resolve(unified ? "memory.oom.group" : "memory.oom_control"), unified ? 1 : 0);
  }

  private Path folder(Home home) {
    return home.folder().resolve(name);
  }

  /** Returns the files to which a single-threaded process writes 0 to come under the limits. */
  public List<Path> entrances() {
    // Moving one thread by "tasks" takes no machine-wide lock, so it is a hundred times quicker.
    return made.values().stream()
        .map(at -> folder(at).resolve(at.unified() ? "cgroup.procs" : "tasks"))
        .toList();
  }

  /** Returns the one folder, if all is in version 2. A process can be born straight into that. */
  public Optional<Path> unifiedFolder() {
    return made.values().stream()
        .findFirst()
        .filter(at -> at.unified() && made.size() == 1)
        .map(this::folder);
  }

  /** Returns a version 1 memory folder. There, someone must end the rest when one is killed. */
  public Optional<Path> memoryToWatch() {
    return Optional.ofNullable(homes.get(Limit.MEMORY))
        .filter(at -> !at.unified())
        .map(this::folder);
  }

  /** Tells whether the kernel has killed a process here for want of memory. */
  public boolean ranOutOfMemory() {
    Home home = homes.get(Limit.MEMORY);
    return home != null
        && KernelFiles.readOrEmpty(
                folder(home).resolve(home.unified() ? "memory.events" : "memory.oom_control"))
            .lines()
            .anyMatch(line -> line.startsWith("oom_kill ") && !line.equals("oom_kill 0"));
  }

  /** Removes the folders. The kernel may need a moment to let go of the dead. */
  @Override
  public void close() throws IOException {
    long deadline = System.nanoTime() + TO_EMPTY.toNanos();
    for (Home home : made.values()) {
      while (!folder(home).toFile().delete() && Files.exists(folder(home))) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("the cgroup " + folder(home) + " is still in use");
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
      }
    }
  }
}
