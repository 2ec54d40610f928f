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
 * Finds a version 2 cgroup under which children with limits can be created. Except for the root, a
 * cgroup that contains processes cannot have such children, and the host's own cgroup contains at
 * least the host.
 */
final class CgroupDelegation {
  private static final String LEAF = "aegis-host";

  private CgroupDelegation() {}

  static Optional<Path> findParent(Path own, Set<String> wanted) {
    Path parent = requireNonNull(own.getParent());
    if (own.endsWith(LEAF)) {
      return Optional.of(parent).filter(CgroupDelegation::isDelegated);
    }
    Set<String> offered = words(own.resolve("cgroup.controllers"));
    offered.retainAll(wanted);
    if (offered.isEmpty()) {
      return Optional.empty();
    }
    if (isDelegated(own) && enable(own, offered)) {
      return Optional.of(own);
    }
    // A desktop session shares its cgroup with a shell, so sandboxes go beside it. That must not
    // escape a limit of the session's cgroup, except pids.max, which systemd sets on every session.
    boolean unlimited =
        Stream.of("memory.max", "memory.high", "memory.swap.max", "cpu.max", "io.max")
            .map(file -> KernelFiles.readOrEmpty(own.resolve(file)))
            .allMatch(value -> value.isEmpty() || value.startsWith("max"));
    return Optional.of(parent).filter(candidate -> unlimited && isDelegated(candidate));
  }

  static Set<String> enabledIn(Path candidate) {
    return words(candidate.resolve("cgroup.subtree_control"));
  }

  private static boolean isDelegated(Path cgroup) {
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
