package aegis.host.resolve;

import aegis.host.text.Tilde;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a tool's {@code HOME} is: a folder of the host's, or else a private folder with a link to
 * each grant that lies in the user's home.
 *
 * @param links by their paths relative to the private folder
 */
record HomeFolder(Optional<Path> lasting, Map<String, String> links) {
  /** Programs fail if they cannot write here, so these stay private if all of ~ is read-only. */
  private static final Set<String> CACHES = Set.of(".cache", ".npm");

  /** Takes the real path of the home that the tool asks for, which the view must let it write. */
  static HomeFolder of(FileView view, Optional<Path> asked) {
    if (asked.isPresent() || view.grants().isEmpty()) {
      return new HomeFolder(asked, Map.of());
    }
    Path named = Path.of(Tilde.userHome()).toAbsolutePath().normalize();
    Path real = ResolvedPath.ifAny(named).map(ResolvedPath::real).orElse(named);
    // Some service accounts have / as their home, and everything lies in that.
    if (real.getNameCount() == 0) {
      return new HomeFolder(Optional.empty(), Map.of());
    }
    if (view.mayChange(real)) {
      return new HomeFolder(Optional.of(real), Map.of());
    }
    Map<Path, Path> targets = new TreeMap<>();
    if (view.innermostGrant(real).isPresent()) {
      SystemFiles.namesIn(real).stream()
          .filter(name -> !CACHES.contains(name) && name.indexOf('\uFFFD') < 0)
          .forEach(name -> targets.put(Path.of(name), real.resolve(name)));
    }
    for (FileView.Access grant : view.grants()) {
      for (Path name : Stream.of(grant.path(), grant.given().normalize()).toList()) {
        Stream.of(named, real)
            .filter(home -> name.startsWith(home) && !name.equals(home))
            .forEach(home -> targets.putIfAbsent(home.relativize(name), grant.path()));
      }
    }
    Map<String, String> links = new TreeMap<>();
    targets.forEach(
        (name, target) -> {
          if (FileView.nearestAbove(name, targets.keySet()) == null) {
            links.put(name.toString(), target.toString());
          }
        });
    return new HomeFolder(Optional.empty(), links);
  }
}
