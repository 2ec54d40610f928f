package aegis.rung.kubernetes.files;

import static java.util.Objects.requireNonNull;

import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Says what a tool may do at each path of the host, for one set of files that its pod mirrors. */
public final class GrantedTree {
  /** What a tool may do at a path. */
  public enum Access {
    READ,
    WRITE,
    HIDDEN
  }

  /** Where the pod's mirror has the volumes. They lie in a folder that is hidden from any grant. */
  private static final String VOLUMES = "/.aegis";

  private final SortedMap<Path, Access> rules = new TreeMap<>();
  private final Map<Path, Path> targets = new TreeMap<>();
  private final String prefix;

  private GrantedTree(String prefix) {
    this.prefix = prefix;
  }

  /** Returns the grants, without the folders for which a volume stands. */
  public static GrantedTree ofGrants(SandboxSpec spec) {
    GrantedTree tree = new GrantedTree("");
    rulesOf(spec).forEach((path, access) -> tree.add(path, path, access));
    for (Volume volume : spec.volumes()) {
      if (volume.kind() == Volume.Kind.COPY) {
        Path staged = Path.of(volume.path());
        tree.rules.keySet().removeIf(path -> path.startsWith(staged));
        tree.add(staged, staged, Access.HIDDEN);
      }
    }
    return tree;
  }

  /** Returns the volumes' folders. In a staged folder's copy, the rules of the real one hold. */
  public static GrantedTree ofVolumes(SandboxSpec spec) {
    GrantedTree tree = new GrantedTree(VOLUMES);
    for (Volume volume : spec.volumes()) {
      Path folder = Path.of(volume.folder());
      Path target = Path.of(volume.path());
      tree.add(folder, target, Access.WRITE);
      rulesOf(spec)
          .forEach(
              (path, access) -> {
                if (volume.kind() == Volume.Kind.COPY && path.startsWith(target)) {
                  tree.add(folder.resolve(target.relativize(path)), path, access);
                }
              });
    }
    return tree;
  }

  private static Map<Path, Access> rulesOf(SandboxSpec spec) {
    Map<Path, Access> rules = new TreeMap<>();
    for (FileGrant file : spec.files()) {
      rules.put(Path.of(file.path()), file.isWritable() ? Access.WRITE : Access.READ);
    }
    spec.hidden().forEach(path -> rules.put(Path.of(path), Access.HIDDEN));
    return rules;
  }

  private void add(Path onHost, Path target, Access access) {
    rules.put(onHost, access);
    targets.put(onHost, target);
  }

  /** Returns what comes before a path of the host in the pod's mirror. */
  public String prefix() {
    return prefix;
  }

  /** Returns where the tool sees the path of a rule. */
  public Path target(Path rule) {
    return requireNonNull(targets.get(rule));
  }

  /** Returns each granted or hidden path, outer before inner. */
  public SortedMap<Path, Access> rules() {
    return Collections.unmodifiableSortedMap(rules);
  }

  /** Returns the innermost rule that covers a path. */
  Optional<Access> access(Path path) {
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

  /** Tells whether the tool can write anything that has to come back. */
  public boolean hasWritable() {
    return rules.containsValue(Access.WRITE);
  }

  /** Tells whether a write grant lies at or below a path. No tool can remove or replace that. */
  boolean holdsWriteGrant(Path path) {
    return rules.entrySet().stream()
        .anyMatch(rule -> rule.getValue() == Access.WRITE && rule.getKey().startsWith(path));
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
