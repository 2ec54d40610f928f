package aegis.linux;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a process's own cgroup among its mounts. */
final class CgroupLocator {
  /** Version 2 lists no controller in {@code /proc/self/cgroup}. */
  static final String UNIFIED = "";

  private CgroupLocator() {}

  /** Returns the cgroup's folder in the hierarchy that has this controller. */
  static Optional<Path> own(String membership, List<MountInfo> mounts, String controller) {
    return membership
        .lines()
        .map(line -> line.split(":", 3))
        .filter(entry -> entry.length == 3 && lists(entry[1], controller))
        .flatMap(entry -> mounts.stream().flatMap(mount -> under(mount, controller, entry[2])))
        .findFirst();
  }

  /** In a container, only a part of the hierarchy may be mounted. */
  private static Stream<Path> under(MountInfo mount, String controller, String cgroup) {
    boolean has =
        controller.equals(UNIFIED)
            ? mount.type().equals("cgroup2")
            : mount.type().equals("cgroup") && lists(mount.options(), controller);
    return has && Path.of(cgroup).startsWith(mount.root()) && !cgroup.contains("/..")
        ? Stream.of(
            Path.of(mount.point()).resolve(Path.of(mount.root()).relativize(Path.of(cgroup))))
        : Stream.empty();
  }

  private static boolean lists(String names, String name) {
    return Arrays.asList(names.split(",", -1)).contains(name);
  }
}
