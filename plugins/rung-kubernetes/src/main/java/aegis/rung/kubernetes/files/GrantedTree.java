package aegis.rung.kubernetes.files;

import aegis.spi.SandboxSpec;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Says what a spec allows at each path of the host. */
public final class GrantedTree {
  /** What a tool may do at a path. */
  public enum Access {
    READ,
    WRITE,
    HIDDEN
  }

  private final SortedMap<Path, Access> rules = new TreeMap<>();

  public GrantedTree(SandboxSpec spec) {
    spec.files()
        .forEach(
            file ->
                rules.put(Path.of(file.path()), file.isWritable() ? Access.WRITE : Access.READ));
    spec.hidden().forEach(path -> rules.put(Path.of(path), Access.HIDDEN));
  }

  /** Returns each granted or hidden path, outer before inner. */
  public SortedMap<Path, Access> rules() {
    return Collections.unmodifiableSortedMap(rules);
  }

  /** Returns the innermost rule that covers a path. */
  public Optional<Access> access(Path path) {
    for (Path each = path; each != null; each = each.getParent()) {
      if (rules.containsKey(each)) {
        return Optional.of(rules.get(each));
      }
    }
    return Optional.empty();
  }

  boolean isWritable(Path path) {
    return access(path).equals(Optional.of(Access.WRITE));
  }

  /** Returns the grants that lie in no other. */
  List<Path> roots() {
    return outermost(rules.keySet());
  }

  /** Returns the writable grants that lie in no other writable one. */
  List<Path> writableRoots() {
    return outermost(rules.keySet().stream().filter(this::isWritable).toList());
  }

  private static List<Path> outermost(Collection<Path> paths) {
    return paths.stream()
        .filter(path -> paths.stream().filter(path::startsWith).count() == 1)
        .toList();
  }
}
