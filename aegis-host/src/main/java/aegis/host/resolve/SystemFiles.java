package aegis.host.resolve;

import aegis.host.environment.SearchPath;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;

/** What every tool sees without a grant: the system's programs, and {@link SystemSettings}. */
public final class SystemFiles {
  private static final String NIXOS_MARK = "etc/NIXOS";

  static final SearchPath PATH =
      SearchPath.parse(
          "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
              + (Files.exists(Path.of("/", NIXOS_MARK)) ? ":/run/current-system/sw/bin" : ""));

  /** Of /usr, only these: /usr/src and the like often hold someone's own work. */
  private static final List<String> PROGRAMS =
      List.of("s?bin|lib(32|64|x32)?", "usr/s?bin|lib.*|include|share|local|.*-linux-.*");

  private static final List<String> NIXOS_PROGRAMS =
      List.of("nix/store", "run/current-system", "etc/static");

  private static final Pattern PLAIN_NAME = Pattern.compile("[\\w-]+");

  private final SearchedFiles searched;
  private final CompletableFuture<List<ResolvedPath>> found;

  /** Starts the search, which reads some thousand names, so that it overlaps other work. */
  public SystemFiles(Executor threads) {
    this(Path.of("/"), threads);
  }

  /** Searches the system that is installed at this root. */
  SystemFiles(Path root, Executor threads) {
    searched = new SearchedFiles(root);
    found = CompletableFuture.supplyAsync(this::search, threads);
  }

  boolean isSearching() {
    return !found.isDone();
  }

  /** Tells whether a new search would find the same. */
  boolean areCurrent() {
    found.join();
    return searched.areUnchanged();
  }

  List<ResolvedPath> paths() {
    return found.join();
  }

  private List<ResolvedPath> search() {
    List<Path> folders = matching(searched, PROGRAMS);
    // Elsewhere, a Nix store holds only what users have built or fetched.
    if (Files.exists(searched.root().resolve(NIXOS_MARK))) {
      folders.addAll(matching(searched, NIXOS_PROGRAMS));
    }
    List<ResolvedPath> programs = new ArrayList<>();
    folders.forEach(path -> searched.resolve(path).ifPresent(programs::add));
    List<ResolvedPath> all = new ArrayList<>(programs);
    all.addAll(new SystemSettings(searched, programs).find());
    return List.copyOf(all);
  }

  /**
   * Returns the paths that may match these patterns. Each has a regular expression for each name.
   */
  static List<Path> matching(SearchedFiles files, List<String> patterns) {
    List<Path> matches = new ArrayList<>();
    for (String pattern : patterns) {
      List<Path> level = List.of(files.root());
      for (String name : pattern.split("/", -1)) {
        List<Path> next = new ArrayList<>();
        level.forEach(folder -> addChildren(files, folder, name, next));
        level = next;
      }
      matches.addAll(level);
    }
    return matches;
  }

  private static void addChildren(
      SearchedFiles files, Path folder, String regex, List<Path> found) {
    if (PLAIN_NAME.matcher(regex).matches()) {
      found.add(folder.resolve(regex));
      return;
    }
    Pattern wanted = Pattern.compile(regex);
    for (String name : files.namesIn(folder)) {
      if (wanted.matcher(name).matches()) {
        found.add(folder.resolve(name));
      }
    }
  }

  /** Returns nothing for what is no folder, or cannot be listed. */
  static List<String> namesIn(Path folder) {
    return List.of(Objects.requireNonNullElse(folder.toFile().list(), new String[0]));
  }
}
