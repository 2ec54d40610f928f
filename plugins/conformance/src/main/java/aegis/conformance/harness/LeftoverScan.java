package aegis.conformance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what one of the kit's hosts left on the machine. Other hosts may be running, so an item
 * counts only if it mentions the kit's folder, is new in the kit's state folder, or is called
 * {@code aegis-PID-...}.
 */
public final class LeftoverScan {
  private final KitHost kitHost;
  private final Set<Path> stateBefore;
  private final Set<String> mountsBefore;
  private final Set<ProcessHandle> processesBefore;

  /** Records what exists now. Make a call first, so that the rung has filled its cache. */
  public LeftoverScan(KitHost kitHost) {
    this.kitHost = kitHost;
    stateBefore = Set.copyOf(under(kitHost.state(), Integer.MAX_VALUE));
    mountsBefore = Set.copyOf(mounts());
    processesBefore = Set.copyOf(HostProcesses.withCommandLineContaining(kitHost.folder()));
  }

  /** Lists the processes, mounts, cgroups, sockets and files that this host added. */
  public List<String> of(long host) {
    String mark = "aegis-" + host + "-";
    List<String> found = new ArrayList<>();
    HostProcesses.withCommandLineContaining(kitHost.folder()).stream()
        .filter(process -> !processesBefore.contains(process))
        .forEach(process -> found.add(HostProcesses.describe(process)));
    mounts().stream()
        .filter(mount -> !mountsBefore.contains(mount))
        .filter(mount -> mount.contains(mark) || mount.contains(kitHost.folder().toString()))
        .forEach(mount -> found.add("mount " + mount));
    under(kitHost.state(), Integer.MAX_VALUE).stream()
        .filter(path -> !stateBefore.contains(path))
        .forEach(path -> found.add(path.toString()));
    Stream.of(
            under(Path.of("/sys/fs/cgroup"), Integer.MAX_VALUE),
            under(Path.of("/run"), 4),
            under(Path.of("/dev/shm"), 1),
            under(Path.of("/tmp"), 1))
        .flatMap(List::stream)
        .filter(path -> String.valueOf(path.getFileName()).startsWith(mark))
        .forEach(path -> found.add(path.toString()));
    return found;
  }

  /** Lists what this JVM holds: each process below it, and each descriptor with its target. */
  public static List<String> held() {
    List<String> held = new ArrayList<>();
    ProcessHandle.current()
        .descendants()
        .forEach(process -> held.add(HostProcesses.describe(process)));
    for (Path descriptor : under(Path.of("/proc/self/fd/."), 1)) {
      try {
        String target = Files.readSymbolicLink(descriptor).toString();
        // The JVM opens these as it loads classes and seeds its generators.
        if (!target.matches(".*\\.jar|.*/lib/modules|/dev/u?random")) {
          held.add("descriptor of " + target);
        }
      } catch (IOException closed) {
        // It was closed in the meantime, as the listing's own descriptor always is.
      }
    }
    return held;
  }

  private static List<String> mounts() {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/self/mounts")), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Unlike {@link Files#walk}, this skips files that vanish or that this user cannot read. */
  private static List<Path> under(Path root, int depth) {
    List<Path> paths = new ArrayList<>();
    try {
      Files.walkFileTree(
          root,
          Set.of(),
          depth,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              paths.add(file);
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) {
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult postVisitDirectory(Path folder, @Nullable IOException failure) {
              paths.add(folder);
              return FileVisitResult.CONTINUE;
            }
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return paths;
  }
}
