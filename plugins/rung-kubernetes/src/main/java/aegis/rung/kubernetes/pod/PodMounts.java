package aegis.rung.kubernetes.pod;

import aegis.init.RootLayout;
import aegis.rung.kubernetes.files.GrantedTree;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Shows the granted files in the tool's container. One volume mirrors the host's paths. The
 * connector sees all of it, and the tool sees parts, each by a mount that is read-only or not.
 */
final class PodMounts {
  /** Where images keep a folder that is closed to every user but root. */
  private static final Path ROOTS_HOME = Path.of("/root");

  /** Where an image or a runtime has files that the init needs. */
  private static final List<String> RESERVED = List.of("/.aegis", "/proc", "/sys");

  /** A part of the mirror, and whether the tool may write to it. */
  record Mount(Path source, boolean writable) {}

  private final SortedMap<Path, Mount> mounts = new TreeMap<>();
  private final SortedMap<Path, Character> mountPoints = new TreeMap<>();

  PodMounts(SandboxSpec spec, GrantedTree tree) throws IOException {
    Path directory = Path.of(spec.workingDirectory());
    tree.rules().forEach((path, access) -> show(path, path, access));
    for (String link : spec.links().keySet()) {
      showLink(Path.of(link), tree);
    }
    mountPoints.putIfAbsent(directory, 'd');
    Set<Path> covers = new TreeSet<>();
    new RootLayout(spec).readOnlyFolders().forEach(folder -> covers.add(Path.of(folder)));
    if (mountPoints.keySet().stream().anyMatch(path -> path.startsWith(ROOTS_HOME))) {
      covers.add(ROOTS_HOME);
    }
    for (Path cover : covers) {
      mounts.putIfAbsent(cover, new Mount(cover, false));
      mountPoints.putIfAbsent(cover, 'd');
    }
    for (Path path : mounts.keySet()) {
      if (path.getParent() == null || RESERVED.stream().anyMatch(path::startsWith)) {
        throw new IOException(path + " cannot be copied into a pod. Grant another path");
      }
    }
  }

  private void show(Path source, Path target, GrantedTree.Access access) {
    char kind = Files.isDirectory(source) ? 'd' : 'f';
    mounts.put(target, new Mount(source, access == GrantedTree.Access.WRITE));
    mountPoints.put(target, kind);
    mountPoints.put(
        source, access == GrantedTree.Access.HIDDEN ? Character.toUpperCase(kind) : kind);
  }

  /** A link cannot be added to an image, so what it leads to is mounted under its name as well. */
  private void showLink(Path link, GrantedTree tree) throws IOException {
    Path real = link.toRealPath();
    tree.access(real)
        .filter(access -> access != GrantedTree.Access.HIDDEN)
        .ifPresent(access -> show(real, link, access));
    tree.rules()
        .forEach(
            (path, access) -> {
              if (path.startsWith(real)) {
                show(path, link.resolve(real.relativize(path)), access);
              }
            });
  }

  /** Returns the mounts, by their path in the tool's container. */
  SortedMap<Path, Mount> mounts() {
    return mounts;
  }

  /** Returns what the connector must make in the mirror before the tool's container starts. */
  List<String> mountPoints() {
    return mountPoints.entrySet().stream()
        .map(point -> point.getValue() + point.getKey().toString())
        .toList();
  }
}
