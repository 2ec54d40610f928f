package aegis.linux;

import static java.nio.charset.StandardCharsets.US_ASCII;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.linux.CgroupFactory.Parent;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One sandbox's limits: a folder in each hierarchy that holds one of them. */
public final class Cgroup implements Closeable {
  private static final long PERIOD_MICROS = 100_000;
  private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(5);
  private static final int MAX_EVENTS_BYTES = 512;

  private final String name = StaleResources.newName();
  private final Map<Limit, Parent> parents;

  /**
   * Keyed by folder. A record as the key would cost each start of the JVM 10 ms to link its
   * hashCode.
   */
  private final Map<Path, Parent> created = new LinkedHashMap<>();

  /**
   * The memory controller's counters. They are read at the end of each call, so are opened ahead.
   */
  private @Nullable RandomAccessFile memoryEvents;

  private Cgroup(Map<Limit, Parent> parents) {
    this.parents = parents;
  }

  static Cgroup create(Map<Limit, Parent> parents, Limits limits) throws IOException {
    Cgroup cgroup = new Cgroup(parents);
    try {
      for (Map.Entry<Limit, Parent> entry : parents.entrySet()) {
        cgroup.set(entry.getKey(), entry.getValue(), limits);
      }
      return cgroup;
    } catch (IOException e) {
      cgroup.close();
      throw e;
    }
  }

  private void set(Limit limit, Parent parent, Limits limits) throws IOException {
    Path folder = folder(parent);
    if (!created.containsKey(folder)) {
      Files.createDirectory(folder);
      created.put(folder, parent);
    }
    if (limit == Limit.MEMORY) {
      limitMemory(folder, parent.unified(), limits.memory().orElseThrow());
      openMemoryEvents(folder.resolve(parent.unified() ? "memory.events" : "memory.oom_control"));
    } else if (limit == Limit.PROCESSES) {
      KernelFiles.write(folder.resolve("pids.max"), limits.processes().orElseThrow());
    } else {
      long quota = Math.round(limits.cpus().orElseThrow() * PERIOD_MICROS);
      if (parent.unified()) {
        KernelFiles.write(folder.resolve("cpu.max"), quota + " " + PERIOD_MICROS);
      } else {
        KernelFiles.write(folder.resolve("cpu.cfs_period_us"), PERIOD_MICROS);
        KernelFiles.write(folder.resolve("cpu.cfs_quota_us"), quota);
      }
    }
  }

  private synchronized void openMemoryEvents(Path file) throws IOException {
    memoryEvents = new RandomAccessFile(file.toFile(), "r");
  }

  private synchronized void closeMemoryEvents() throws IOException {
    if (memoryEvents != null) {
      memoryEvents.close();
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

  private Path folder(Parent parent) {
    return parent.folder().resolve(name);
  }

  /** Returns the files to which a single-threaded process writes 0 to come under the limits. */
  public List<Path> joinFiles() {
    // Moving one thread by "tasks" takes no machine-wide lock, so it is a hundred times quicker.
    List<Path> files = new ArrayList<>();
    created.forEach(
        (folder, parent) -> files.add(folder.resolve(parent.unified() ? "cgroup.procs" : "tasks")));
    return files;
  }

  /**
   * Returns the cgroup's folder if all limits are in version 2. A process can be forked directly
   * into it.
   */
  public Optional<Path> unifiedFolder() {
    return created.values().stream()
        .findFirst()
        .filter(parent -> parent.unified() && created.size() == 1)
        .map(this::folder);
  }

  /**
   * Returns the memory folder if it is version 1. That kills only one process at the limit, so the
   * guard must watch it and kill the rest.
   */
  public Optional<Path> memoryToWatch() {
    return Optional.ofNullable(parents.get(Limit.MEMORY))
        .filter(parent -> !parent.unified())
        .map(this::folder);
  }

  /** Tells whether the kernel has killed a process here for want of memory. */
  public synchronized boolean ranOutOfMemory() {
    if (memoryEvents == null) {
      return false;
    }
    try {
      byte[] bytes = new byte[MAX_EVENTS_BYTES];
      memoryEvents.seek(0);
      String events = new String(bytes, 0, Math.max(0, memoryEvents.read(bytes)), US_ASCII);
      return events.contains("\noom_kill ") && !events.contains("\noom_kill 0\n");
    } catch (IOException removed) {
      return false;
    }
  }

  /** Removes the folders. The kernel may need a moment to release processes that have just died. */
  @Override
  public void close() throws IOException {
    closeMemoryEvents();
    long deadline = System.nanoTime() + REMOVAL_TIMEOUT.toNanos();
    for (Parent parent : created.values()) {
      while (!folder(parent).toFile().delete() && Files.exists(folder(parent))) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("the cgroup " + folder(parent) + " is still in use");
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
      }
    }
  }
}
