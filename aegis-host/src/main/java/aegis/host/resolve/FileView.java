package aegis.host.resolve;

import aegis.spi.FileGrant;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The host's files as one tool sees them. Every decision uses real paths, and the links that led
 * there are recreated in the sandbox, so no file has a second name with other rights. Immutable.
 *
 * @param protectedPaths what no tool may change: the config, the plugins and the state
 * @param program the tool's own command file, which it sees without a grant
 * @param hidden real paths inside the grants that the tool cannot use
 */
record FileView(
    List<ResolvedPath> system,
    List<Access> grants,
    List<ResolvedPath> protectedPaths,
    List<ResolvedPath> program,
    List<Path> hidden) {
  /** One grant. {@code given} is its absolute path before any link was followed. */
  record Access(Path given, ResolvedPath resolvedPath, boolean writable) {
    Path path() {
      return resolvedPath.real();
    }

    private boolean outranks(Access other) {
      int deeper = path().getNameCount() - other.path().getNameCount();
      return deeper > 0 || (deeper == 0 && writable && !other.writable);
    }
  }

  FileView(List<ResolvedPath> system, List<Access> grants, List<ResolvedPath> protectedPaths) {
    this(system, grants, protectedPaths, List.of(), List.of());
  }

  FileView withProgram(Optional<ResolvedPath> file) {
    List<ResolvedPath> all = Stream.concat(program.stream(), file.stream()).toList();
    return new FileView(system, grants, protectedPaths, all, hidden);
  }

  FileView withoutSystem() {
    return new FileView(List.of(), grants, protectedPaths, program, hidden);
  }

  FileView withGrants(List<Access> other) {
    return new FileView(system, List.copyOf(other), protectedPaths, program, hidden);
  }

  FileView hiding(List<Path> more) {
    List<Path> all = Stream.concat(hidden.stream(), more.stream()).distinct().toList();
    return new FileView(system, grants, protectedPaths, program, all);
  }

  boolean isHidden(Path path) {
    return hidden.stream().anyMatch(path::startsWith);
  }

  /** Returns what the rung must hide: the outermost hidden paths that the tool could reach. */
  List<Path> covered() {
    Set<Path> all = Set.copyOf(hidden);
    return hidden.stream()
        .filter(path -> shows(path) && nearestAbove(path, all) == null)
        .sorted()
        .toList();
  }

  /**
   * Returns the innermost grant that holds a real path. Of two grants of one path, the write grant
   * wins.
   */
  Optional<Access> innermostGrant(Path path) {
    Access innermost = null;
    for (Access grant : grants) {
      if (path.startsWith(grant.path()) && (innermost == null || grant.outranks(innermost))) {
        innermost = grant;
      }
    }
    return Optional.ofNullable(innermost);
  }

  boolean isWritable(Path path) {
    return innermostGrant(path).filter(Access::writable).isPresent();
  }

  /** Tells whether a grant lets the tool change a real path, and the path is not protected. */
  boolean mayChange(Path path) {
    return isWritable(path) && !isProtected(path);
  }

  /** Tells whether the tool could create a missing path, or redirect it to a file of its own. */
  boolean mayCreate(Path absent) {
    try {
      ResolvedPath partial = ResolvedPath.towards(absent);
      return mayChange(partial.real()) || changeableLink(partial).isPresent();
    } catch (IOException loop) {
      return grants.stream().anyMatch(Access::writable);
    }
  }

  /** Returns a link on the way to the path that the tool could point elsewhere, if there is one. */
  Optional<Path> changeableLink(ResolvedPath resolved) {
    return resolved.links().keySet().stream().filter(this::mayChange).findFirst();
  }

  /** Returns the view without the grants that the tool could redirect. */
  FileView withoutRedirectable() {
    return withGrants(
        grants.stream().filter(g -> changeableLink(g.resolvedPath()).isEmpty()).toList());
  }

  boolean shows(Path path) {
    for (ResolvedPath shown : system) {
      if (path.startsWith(shown.real())) {
        return true;
      }
    }
    return innermostGrant(path).isPresent();
  }

  /** Returns a sentence on how the tool could change a protected file, if it could. */
  Optional<String> violation() {
    for (ResolvedPath resolved : protectedPaths) {
      for (Access grant : grants) {
        if (grant.writable() && grant.path().startsWith(resolved.real())) {
          return Optional.of(
              "%s cannot be writable, since Aegis's config, plugins or state lie at %s. Grant another path"
                  .formatted(grant.path(), resolved.real()));
        }
      }
      Optional<Path> link = changeableLink(resolved);
      if (link.isPresent()) {
        return Optional.of(
            "the tool could redirect the link %s, which leads to Aegis's config, plugins or state. Name %s directly, or grant less"
                .formatted(link.get(), resolved.real()));
      }
    }
    return Optional.empty();
  }

  /** Returns what the rung must show, outer paths first, without redundant grants. */
  List<FileGrant> files() {
    Map<Path, FileGrant> wanted = new TreeMap<>();
    for (ResolvedPath resolved : system) {
      if (innermostGrant(resolved.real()).isEmpty()) {
        wanted.put(
            resolved.real(), FileGrant.system(resolved.real().toString(), resolved.isDirectory()));
      }
    }
    grants.forEach(grant -> want(wanted, grant.resolvedPath(), isWritable(grant.path())));
    program.stream().filter(r -> !shows(r.real())).forEach(r -> want(wanted, r, false));
    protectedPaths.stream().filter(r -> isWritable(r.real())).forEach(r -> want(wanted, r, false));
    wanted.keySet().removeIf(this::isHidden);

    Map<Path, FileGrant> shown = new TreeMap<>();
    wanted.forEach(
        (path, grant) -> {
          Path outer = nearestAbove(path, shown.keySet());
          FileGrant around = outer == null ? null : shown.get(outer);
          if (around == null || around.isWritable() != grant.isWritable()) {
            pinFoldersAbove(path, shown);
            shown.put(path, grant);
          }
        });
    covered().forEach(path -> pinFoldersAbove(path, shown));
    return List.copyOf(shown.values());
  }

  /** Renaming a folder on the way would free the name. A mount point cannot be renamed. */
  private static void pinFoldersAbove(Path path, Map<Path, FileGrant> shown) {
    Path outer = nearestAbove(path, shown.keySet());
    FileGrant around = outer == null ? null : shown.get(outer);
    if (around != null && around.isWritable()) {
      for (Path between = path.getParent();
          between != null && !between.equals(outer);
          between = between.getParent()) {
        shown.put(between, FileGrant.write(between.toString(), true));
      }
    }
  }

  private static void want(Map<Path, FileGrant> wanted, ResolvedPath resolved, boolean writable) {
    String path = resolved.real().toString();
    boolean directory = resolved.isDirectory();
    wanted.put(
        resolved.real(),
        writable ? FileGrant.write(path, directory) : FileGrant.read(path, directory));
  }

  static @Nullable Path nearestAbove(Path path, Set<Path> candidates) {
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
    allPaths()
        .flatMap(resolved -> resolved.links().entrySet().stream())
        .filter(link -> !shows(link.getKey()))
        .forEach(link -> links.put(link.getKey().toString(), link.getValue()));
    return links;
  }

  /** Tells whether the sandbox has this link of the host's, in a shown folder or made anew. */
  boolean hasLink(Path link) {
    return shows(link) || allPaths().anyMatch(resolved -> resolved.links().containsKey(link));
  }

  private Stream<ResolvedPath> allPaths() {
    return Stream.of(system.stream(), grants.stream().map(Access::resolvedPath), program.stream())
        .flatMap(paths -> paths);
  }

  /**
   * Returns a view of only these absolute paths.
   *
   * @throws IllegalArgumentException unless this view allows each; the text is the same whether or
   *     not the path exists, since an agent reads it
   */
  FileView narrowed(List<Path> readable, List<Path> writable) {
    List<Access> kept = new ArrayList<>();
    readable.forEach(path -> kept.add(within(path, "read")));
    writable.forEach(path -> kept.add(within(path, "write")));
    FileView asked = withGrants(kept);
    // What was read-only inside a folder that stays writable must stay read-only.
    grants.stream().filter(grant -> asked.isWritable(grant.path())).forEach(kept::add);
    return withGrants(kept);
  }

  /**
   * Returns a view that also hides these absolute paths.
   *
   * @throws IllegalArgumentException as {@link #narrowed} does
   */
  FileView narrowedByHiding(List<Path> paths) {
    FileView fewer = hiding(paths.stream().map(path -> within(path, "hide").path()).toList());
    return fewer.withGrants(grants.stream().filter(g -> !fewer.isHidden(g.path())).toList());
  }

  private Access within(Path path, String use) {
    boolean writing = use.equals("write");
    return ResolvedPath.ifAny(path.normalize())
        .filter(resolved -> resolved.isDirectory() || resolved.attributes().isRegularFile())
        .filter(resolved -> innermostGrant(resolved.real()).isPresent())
        .filter(resolved -> !isHidden(resolved.real()))
        .filter(resolved -> resolved.links().keySet().stream().noneMatch(this::isHidden))
        .filter(resolved -> resolved.links().keySet().stream().allMatch(this::hasLink))
        .filter(resolved -> !writing || mayChange(resolved.real()))
        .map(resolved -> new Access(path, resolved, writing))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "this capability has no %s to %s, and delegation only narrows"
                        .formatted(path, use)));
  }

  private boolean isProtected(Path path) {
    return protectedPaths.stream().anyMatch(resolved -> path.startsWith(resolved.real()));
  }
}
