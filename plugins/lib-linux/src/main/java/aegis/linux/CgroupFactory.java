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
  record Parent(Path folder, boolean unified) {}

  private static final class Holder {
    static final CgroupFactory INSTANCE =
        find(KernelFiles.readOrEmpty(Path.of("/proc/self/cgroup")), MountInfo.all());
  }

  private final Map<Limit, Parent> parents;

  private CgroupFactory(Map<Limit, Parent> parents) {
    this.parents = parents;
  }

  /** Returns the factory for this process. It is created on first use. */
  public static CgroupFactory here() {
    return Holder.INSTANCE;
  }

  /**
   * Finds the parent cgroups from {@code /proc/self/cgroup} and the mounts, and removes the cgroups
   * of dead hosts.
   */
  static CgroupFactory find(String membership, List<MountInfo> mounts) {
    Map<Limit, Parent> parents = new HashMap<>();
    Set<String> wanted = new TreeSet<>();
    CONTROLLERS.forEach(
        (limit, controller) -> {
          Optional<Path> own = CgroupLocator.own(membership, mounts, controller);
          own.filter(Files::isWritable).ifPresent(at -> parents.put(limit, new Parent(at, false)));
          if (own.isEmpty()) {
            wanted.add(controller);
          }
        });
    if (!wanted.isEmpty()) {
      CgroupLocator.own(membership, mounts, CgroupLocator.UNIFIED)
          .flatMap(own -> CgroupDelegation.findParent(own, wanted))
          .ifPresent(
              parent ->
                  CONTROLLERS.forEach(
                      (limit, controller) -> {
                        if (CgroupDelegation.enabledIn(parent).contains(controller)) {
                          parents.put(limit, new Parent(parent, true));
                        }
                      }));
    }
    for (Parent parent : parents.values()) {
      StaleResources.in(parent.folder()).forEach(stale -> stale.toFile().delete());
    }
    return new CgroupFactory(parents);
  }

  public boolean enforces(Limit limit) {
    return parents.containsKey(limit);
  }

  /** Names the mechanism behind a limit that this enforces. */
  public String describe(Limit limit) {
    return requireNonNull(parents.get(limit)).unified() ? "cgroup v2" : "cgroup v1";
  }

  /** Makes an empty cgroup with those of these limits that can be enforced. */
  public Cgroup create(Limits limits) throws IOException {
    Map<Limit, Parent> needed = new HashMap<>(parents);
    needed.keySet().removeIf(limit -> !limits.bounds(limit));
    return Cgroup.create(needed, limits);
  }
}
