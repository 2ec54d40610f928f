package aegis.host.resolve;

import aegis.spi.FileGrant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The host's files as one tool sees them. All is decided on real paths, and the links that led
 * there are made again in the sandbox, so no file has a second name with other rights. Immutable.
 *
 * @param guarded what no tool may change: the config, the plugins and the state
 * @param program the tool's own command file, which it sees without a grant
 */
record FileView(
    List<ResolvedPath> system,
    List<Access> grants,
    List<ResolvedPath> guarded,
    List<ResolvedPath> program) {
  record Access(ResolvedPath route, boolean writable) {
    Path path() {
      return route.real();
    }
  }

  FileView withProgram(Optional<ResolvedPath> file) {
    return new FileView(system, grants, guarded, file.stream().toList());
  }

  FileView withoutSystem() {
    return new FileView(List.of(), grants, guarded, program);
  }

  /** Returns the innermost grant that holds a real path. Where two are one, writing wins. */
  Optional<Access> cover(Path path) {
    return grants.stream()
        .filter(grant -> path.startsWith(grant.path()))
        .max(
            Comparator.comparingInt((Access grant) -> grant.path().getNameCount())
                .thenComparing(Access::writable));
  }

  boolean isWritable(Path path) {
    return cover(path).filter(Access::writable).isPresent();
  }

  /** Tells whether a grant lets the tool change a real path, and no guard forbids it. */
  boolean mayChange(Path path) {
    return isWritable(path) && !isGuarded(path);
  }

  /** Tells whether the tool could make a path that leads nowhere lead to a file of its own. */
  boolean mayCreate(Path absent) {
    try {
      ResolvedPath partial = ResolvedPath.towards(absent);
      return mayChange(partial.real()) || changeableLink(partial).isPresent();
    } catch (IOException loop) {
      return grants.stream().anyMatch(Access::writable);
    }
  }

  /** Returns a link on the route that the tool could point elsewhere, if there is one. */
  Optional<Path> changeableLink(ResolvedPath route) {
    return route.links().keySet().stream().filter(this::mayChange).findFirst();
  }

  /** Returns the view without the grants that the tool could redirect. */
  FileView settled() {
    List<Access> fixed = grants.stream().filter(g -> changeableLink(g.route()).isEmpty()).toList();
    return new FileView(system, fixed, guarded, program);
  }

  boolean shows(Path path) {
    return cover(path).isPresent() || system.stream().anyMatch(s -> path.startsWith(s.real()));
  }

  /** Returns a sentence on how the tool could change a guarded file, if it could. */
  Optional<String> breach() {
    for (ResolvedPath route : guarded) {
      for (Access grant : grants) {
        if (grant.writable() && grant.path().startsWith(route.real())) {
          return Optional.of(
              "%s cannot be writable, since Aegis's config, plugins or state lie at %s. Grant another path"
                  .formatted(grant.path(), route.real()));
        }
      }
      Optional<Path> link = changeableLink(route);
      if (link.isPresent()) {
        return Optional.of(
            "the tool could redirect the link %s, which leads to Aegis's config, plugins or state. Name %s directly, or grant less"
                .formatted(link.get(), route.real()));
      }
    }
    return Optional.empty();
  }

  /** Returns what the rung must show, outer before inner, with nothing that adds nothing. */
  List<FileGrant> files() {
    Map<Path, FileGrant> wanted = new TreeMap<>();
    for (ResolvedPath route : system) {
      if (cover(route.real()).isEmpty()) {
        wanted.put(route.real(), FileGrant.system(route.real().toString(), route.isDirectory()));
      }
    }
    grants.forEach(grant -> want(wanted, grant.route(), isWritable(grant.path())));
    program.stream().filter(r -> !shows(r.real())).forEach(r -> want(wanted, r, false));
    guarded.stream().filter(r -> isWritable(r.real())).forEach(r -> want(wanted, r, false));

    Map<Path, FileGrant> shown = new TreeMap<>();
    wanted.forEach(
        (path, grant) -> {
          Path outer = nearestAbove(path, shown.keySet());
          FileGrant around = outer == null ? null : shown.get(outer);
          if (around != null && around.isWritable() == grant.isWritable()) {
            return;
          }
          if (around != null && around.isWritable()) {
            // Renaming a folder on the way would free the name. A mount point cannot be renamed.
            for (Path between = path.getParent();
                between != null && !between.equals(outer);
                between = between.getParent()) {
              shown.put(between, FileGrant.write(between.toString(), true));
            }
          }
          shown.put(path, grant);
        });
    return List.copyOf(shown.values());
  }

  private static void want(Map<Path, FileGrant> wanted, ResolvedPath route, boolean writable) {
    String path = route.real().toString();
    boolean directory = route.isDirectory();
    wanted.put(
        route.real(),
        writable ? FileGrant.write(path, directory) : FileGrant.read(path, directory));
  }

  private static @Nullable Path nearestAbove(Path path, Set<Path> candidates) {
    Path above = path.getParent();
    while (above != null && !candidates.contains(above)) {
      above = above.getParent();
    }
    return above;
  }

  /** Returns a read-only file that lies inside a writable grant, if there is one. */
  Optional<Path> nested() {
    return files().stream()
        .filter(file -> !file.isWritable())
        .map(file -> Path.of(file.path()))
        .filter(path -> grants.stream().anyMatch(g -> g.writable() && path.startsWith(g.path())))
        .findFirst();
  }

  /** Returns the links that the rung must make: those that no shown folder already holds. */
  Map<String, String> links() {
    Map<String, String> links = new TreeMap<>();
    Stream.of(system.stream(), grants.stream().map(Access::route), program.stream())
        .flatMap(routes -> routes)
        .flatMap(route -> route.links().entrySet().stream())
        .filter(link -> !shows(link.getKey()))
        .forEach(link -> links.put(link.getKey().toString(), link.getValue()));
    return links;
  }

  /**
   * Returns a view of only these absolute paths.
   *
   * @throws IllegalArgumentException unless this view allows each; the text is the same whether or
   *     not the path exists, since an agent reads it
   */
  FileView narrowed(List<Path> readable, List<Path> writable) {
    List<Access> kept = new ArrayList<>();
    readable.forEach(path -> kept.add(within(path, false)));
    writable.forEach(path -> kept.add(within(path, true)));
    FileView asked = new FileView(system, List.copyOf(kept), guarded, program);
    // What was read-only inside a folder that stays writable must stay read-only.
    grants.stream().filter(grant -> asked.isWritable(grant.path())).forEach(kept::add);
    return new FileView(system, List.copyOf(kept), guarded, program);
  }

  private Access within(Path path, boolean writing) {
    Map<String, String> known = links();
    return ResolvedPath.ifAny(path.normalize())
        .filter(route -> route.isDirectory() || route.attributes().isRegularFile())
        .filter(route -> cover(route.real()).isPresent())
        .filter(
            route ->
                route.links().keySet().stream()
                    .allMatch(link -> shows(link) || known.containsKey(link.toString())))
        .filter(route -> !writing || mayChange(route.real()))
        .map(route -> new Access(route, writing))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "this capability has no %s to %s, and delegation only narrows"
                        .formatted(path, writing ? "write" : "read")));
  }

  private boolean isGuarded(Path path) {
    return guarded.stream().anyMatch(route -> path.startsWith(route.real()));
  }
}
