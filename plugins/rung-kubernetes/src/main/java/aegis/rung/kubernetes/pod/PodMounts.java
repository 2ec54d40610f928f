package aegis.rung.kubernetes.pod;

import static java.util.Objects.requireNonNull;

import aegis.init.RootLayout;
import aegis.rung.kubernetes.files.GrantedTree;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows the granted files in the tool's container. One volume mirrors the host's paths. The
 * connector sees all of it, and the tool sees parts, each by a mount that is read-only or not.
 */
final class PodMounts {
  /** Where images keep a folder that is closed to every user but root. */
  private static final Path ROOTS_HOME = Path.of("/root");

  /** Where an image or a runtime has files that the init needs. */
  private static final List<String> RESERVED = List.of("/.aegis", "/proc", "/sys");

  /** A part of the mirror, and what the tool may do with it. */
  record Mount(Path source, GrantedTree.Access access, boolean isFolder) {
    boolean writable() {
      return access == GrantedTree.Access.WRITE;
    }

    /** The kind of file that the connector makes for it, in upper case if that is closed. */
    char letter() {
      char kind = isFolder ? 'd' : 'f';
      return access == GrantedTree.Access.HIDDEN ? Character.toUpperCase(kind) : kind;
    }
  }

  private final NavigableMap<Path, Mount> mounts = new TreeMap<>();
  private final NavigableMap<Path, Character> mountPoints = new TreeMap<>();

  /** Where two trees have the same target, the later one is shown. */
  PodMounts(SandboxSpec spec, List<GrantedTree> trees) throws IOException {
    for (GrantedTree tree : trees) {
      tree.rules()
          .forEach(
              (path, access) ->
                  mounts.put(
                      tree.target(path),
                      new Mount(Path.of(tree.prefix() + path), access, Files.isDirectory(path))));
    }
    for (String link : spec.links().keySet()) {
      showLink(Path.of(link));
    }
    Path directory = Path.of(spec.workingDirectory());
    Set<Path> covers = new TreeSet<>();
    new RootLayout(spec).readOnlyFolders().forEach(folder -> covers.add(Path.of(folder)));
    if (directory.startsWith(ROOTS_HOME)
        || mounts.keySet().stream().anyMatch(path -> path.startsWith(ROOTS_HOME))) {
      covers.add(ROOTS_HOME);
    }
    covers.forEach(
        cover -> mounts.putIfAbsent(cover, new Mount(cover, GrantedTree.Access.READ, true)));
    mounts.values().forEach(mount -> mountPoints.put(mount.source(), mount.letter()));
    for (Map.Entry<Path, Mount> mount : mounts.entrySet()) {
      Path target = mount.getKey();
      if (target.getParent() == null || RESERVED.stream().anyMatch(target::startsWith)) {
        throw new IOException(target + " cannot be copied into a pod. Grant another path");
      }
      addMountPoint(target, mount.getValue().isFolder() ? 'd' : 'f');
    }
    addMountPoint(directory, 'd');
  }

  /** Returns the target of the innermost mount at or above a path. */
  private Optional<Path> mountAround(@Nullable Path path) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent)
        .filter(mounts::containsKey)
        .findFirst();
  }

  private Path sourceOf(Path path, Path around) {
    return requireNonNull(mounts.get(around)).source().resolve(around.relativize(path));
  }

  /** A runtime cannot make a mount point in a read-only mount, and would give any other to root. */
  private void addMountPoint(Path target, char kind) {
    mountAround(target.getParent())
        .ifPresent(around -> mountPoints.putIfAbsent(sourceOf(target, around), kind));
  }

  /** A link cannot be added to an image, so what it leads to is mounted under its name as well. */
  private void showLink(Path link) throws IOException {
    Path real = link.toRealPath();
    Map<Path, Mount> shown = new TreeMap<>();
    mountAround(real)
        .ifPresent(
            around -> {
              GrantedTree.Access access = requireNonNull(mounts.get(around)).access();
              if (access != GrantedTree.Access.HIDDEN) {
                shown.put(link, new Mount(sourceOf(real, around), access, Files.isDirectory(real)));
              }
            });
    mounts.forEach(
        (target, mount) -> {
          if (target.startsWith(real)) {
            shown.put(link.resolve(real.relativize(target)), mount);
          }
        });
    mounts.putAll(shown);
  }

  /** Returns the mounts, by their path in the tool's container. */
  NavigableMap<Path, Mount> mounts() {
    return mounts;
  }

  /** Returns what the connector must make in the mirror before the tool's container starts. */
  List<String> mountPoints() {
    return mountPoints.entrySet().stream()
        .map(point -> point.getValue() + point.getKey().toString())
        .toList();
  }
}
