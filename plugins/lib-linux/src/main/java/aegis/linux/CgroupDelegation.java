package aegis.linux;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds a version 2 cgroup that can have limited children. Except for the root, one that holds
 * processes cannot, and the host's own holds at least the host.
 */
final class CgroupDelegation {
  private static final String LEAF = "aegis-host";

  private CgroupDelegation() {}

  static Optional<Path> homeNear(Path own, Set<String> wanted) {
    Path parent = requireNonNull(own.getParent());
    if (own.endsWith(LEAF)) {
      return Optional.of(parent).filter(CgroupDelegation::isOurs);
    }
    Set<String> offered = words(own.resolve("cgroup.controllers"));
    offered.retainAll(wanted);
    if (offered.isEmpty()) {
      return Optional.empty();
    }
    if (isOurs(own) && enable(own, offered)) {
      return Optional.of(own);
    }
    // A desktop session shares its cgroup with a shell. Beside it, no limit of its own may be shed,
    // but for pids.max, which systemd sets on every session.
    boolean unlimited =
        Stream.of("memory.max", "memory.high", "memory.swap.max", "cpu.max", "io.max")
            .map(file -> KernelFiles.readOrEmpty(own.resolve(file)))
            .allMatch(value -> value.isEmpty() || value.startsWith("max"));
    return Optional.of(parent).filter(home -> unlimited && isOurs(home));
  }

  static Set<String> enabledIn(Path home) {
    return words(home.resolve("cgroup.subtree_control"));
  }

  private static boolean isOurs(Path cgroup) {
    return Files.isWritable(cgroup) && Files.isWritable(cgroup.resolve("cgroup.procs"));
  }

  private static boolean enable(Path own, Set<String> controllers) {
    String pid = Long.toString(ProcessHandle.current().pid());
    boolean isRoot = !Files.exists(own.resolve("cgroup.type"));
    if (!isRoot && !words(own.resolve("cgroup.procs")).equals(Set.of(pid))) {
      return false;
    }
    try {
      if (!isRoot) {
        KernelFiles.write(Files.createDirectories(own.resolve(LEAF)).resolve("cgroup.procs"), pid);
      }
      for (String controller : controllers) {
        KernelFiles.write(own.resolve("cgroup.subtree_control"), "+" + controller);
      }
      return true;
    } catch (IOException refused) {
      return !enabledIn(own).isEmpty();
    }
  }

  private static Set<String> words(Path file) {
    return new HashSet<>(Arrays.asList(KernelFiles.readOrEmpty(file).split("\\s", -1)));
  }
}
