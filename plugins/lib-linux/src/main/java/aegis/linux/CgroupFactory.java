package aegis.linux;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Where this host may make cgroups, for each limit: version 1, version 2, or a mix. */
public final class CgroupFactory {
  static final Map<Limit, String> CONTROLLERS =
      Map.of(Limit.MEMORY, "memory", Limit.PROCESSES, "pids", Limit.CPUS, "cpu");

  /** The folder under which sandboxes' cgroups go. */
  record Home(Path folder, boolean unified) {}

  private static final class Here {
    static final CgroupFactory FOUND =
        find(KernelFiles.readOrEmpty(Path.of("/proc/self/cgroup")), MountInfo.all());
  }

  private final Map<Limit, Home> homes;

  private CgroupFactory(Map<Limit, Home> homes) {
    this.homes = homes;
  }

  /** Returns this process's, found once. */
  public static CgroupFactory here() {
    return Here.FOUND;
  }

  /** Finds the homes from the two files of {@code /proc/self}, and clears dead hosts' cgroups. */
  static CgroupFactory find(String membership, List<MountInfo> mounts) {
    Map<Limit, Home> homes = new HashMap<>();
    Set<String> wanted = new TreeSet<>();
    CONTROLLERS.forEach(
        (limit, controller) -> {
          Optional<Path> own = CgroupLocator.own(membership, mounts, controller);
          own.filter(Files::isWritable).ifPresent(at -> homes.put(limit, new Home(at, false)));
          if (own.isEmpty()) {
            wanted.add(controller);
          }
        });
    if (!wanted.isEmpty()) {
      CgroupLocator.own(membership, mounts, CgroupLocator.UNIFIED)
          .flatMap(own -> CgroupDelegation.homeNear(own, wanted))
          .ifPresent(
              home ->
                  CONTROLLERS.forEach(
                      (limit, controller) -> {
                        if (CgroupDelegation.enabledIn(home).contains(controller)) {
                          homes.put(limit, new Home(home, true));
                        }
                      }));
    }
    for (Home home : homes.values()) {
      StaleResources.in(home.folder()).forEach(left -> left.toFile().delete());
    }
    return new CgroupFactory(homes);
  }

  public boolean enforces(Limit limit) {
    return homes.containsKey(limit);
  }

  /** Names the mechanism behind a limit that this enforces. */
  public String describe(Limit limit) {
    return requireNonNull(homes.get(limit)).unified() ? "cgroup v2" : "cgroup v1";
  }

  /** Makes an empty cgroup with those of these limits that can be enforced. */
  public Cgroup create(Limits limits) throws IOException {
    Map<Limit, Home> needed = new HashMap<>(homes);
    needed.keySet().removeIf(limit -> !limits.bounds(limit));
    return Cgroup.create(needed, limits);
  }
}
