package aegis.linux;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a process's own cgroup among its mounts. */
final class CgroupMounts {
  /** Version 2 lists no controller in {@code /proc/self/cgroup}. */
  static final String UNIFIED = "";

  private static final int ROOT = 3;
  private static final int MOUNT_POINT = 4;

  private CgroupMounts() {}

  /** Returns the cgroup's folder in the hierarchy that has this controller. */
  static Optional<Path> own(String membership, String mounts, String controller) {
    return membership
        .lines()
        .map(line -> line.split(":", 3))
        .filter(entry -> entry.length == 3 && lists(entry[1], controller))
        .flatMap(entry -> mounts.lines().flatMap(mount -> under(mount, controller, entry[2])))
        .findFirst();
  }

  private static Stream<Path> under(String mount, String controller, String cgroup) {
    int dash = mount.indexOf(controller.equals(UNIFIED) ? " - cgroup2 " : " - cgroup ");
    String[] fields = dash < 0 ? new String[0] : mount.substring(0, dash).split(" ", -1);
    if (fields.length <= MOUNT_POINT
        || !(controller.equals(UNIFIED)
            || lists(mount.substring(mount.lastIndexOf(' ') + 1), controller))) {
      return Stream.empty();
    }
    // In a container, only a part of the hierarchy may be mounted.
    Path root = Path.of(unescaped(fields[ROOT]));
    Path own = Path.of(cgroup);
    return own.startsWith(root) && !cgroup.contains("/..")
        ? Stream.of(Path.of(unescaped(fields[MOUNT_POINT])).resolve(root.relativize(own)))
        : Stream.empty();
  }

  private static boolean lists(String names, String name) {
    return Arrays.asList(names.split(",", -1)).contains(name);
  }

  private static String unescaped(String field) {
    return field.replace("\\040", " ").replace("\\134", "\\");
  }
}
