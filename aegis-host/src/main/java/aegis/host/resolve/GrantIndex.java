package aegis.host.resolve;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** The file grants of many tools, by path, so that no tool is compared with every other. */
final class GrantIndex {
  /** A tool with one of its granted paths. */
  record Holder(ResolvedTool resolved, Path path) {}

  private final Map<Path, List<Holder>> exact = new HashMap<>();
  private final Map<Path, List<Holder>> inside = new HashMap<>();

  GrantIndex(List<ResolvedTool> resolvedTools) {
    List<Holder> all = new ArrayList<>();
    for (ResolvedTool resolved : resolvedTools) {
      new LinkedHashSet<>(resolved.granted()).forEach(path -> all.add(new Holder(resolved, path)));
    }
    all.forEach(holder -> add(exact, holder.path(), holder));
    for (Holder holder : all) {
      for (Path outer : grantsAround(holder.path())) {
        if (!outer.equals(holder.path())) {
          add(inside, outer, holder);
        }
      }
    }
  }

  private static void add(Map<Path, List<Holder>> index, Path path, Holder holder) {
    index.computeIfAbsent(path, unused -> new ArrayList<>()).add(holder);
  }

  /** Returns the granted paths that are this path or hold it, the innermost first. */
  List<Path> grantsAround(Path path) {
    List<Path> around = new ArrayList<>();
    for (Path outer = path; outer != null; outer = outer.getParent()) {
      if (exact.containsKey(outer)) {
        around.add(outer);
      }
    }
    return around;
  }

  /** Returns the grants of exactly this path. */
  List<Holder> at(Path granted) {
    return exact.getOrDefault(granted, List.of());
  }

  /** Returns the grants of the paths inside a granted folder. */
  List<Holder> inside(Path granted) {
    return inside.getOrDefault(granted, List.of());
  }
}
