package aegis.host.plugin;

import static java.util.Objects.requireNonNull;

import aegis.host.plugin.PluginLinker.Linked;
import aegis.host.thread.Workers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.pf4j.DependencyResolver;
import org.pf4j.JarPluginRepository;
import org.pf4j.PluginDependency;
import org.pf4j.PluginDescriptor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a folder of jars in stages: read, order, link, create. A bad jar costs only itself and its
 * dependents. PF4J's plugin manager is not used, since one bad jar there stops them all and the
 * first of two duplicates wins; its repository, descriptors, versions and resolver are.
 */
public final class PluginFolder {
  private static final Logger LOG = LoggerFactory.getLogger(PluginFolder.class);

  private final List<Path> files;
  private final List<LoadedRung> rungs = new ArrayList<>();
  private final Map<Path, String> rejected = new TreeMap<>();
  private final Map<String, List<PluginJar>> byId = new HashMap<>();
  private final Map<String, Linked> linked = new HashMap<>();

  private final Map<Path, String> stamps;

  /** By the stamps of a jar and of all that it needs. */
  private final Map<List<String>, Started> started = new HashMap<>();

  private record Started(Linked plugin, List<LoadedRung> rungs) {}

  /** Kept from load to load, so that old and new jars see one API module. */
  private final PluginLinker linker;

  private PluginFolder(Map<Path, String> stamps, PluginLinker linker) {
    this.linker = linker;
    this.stamps = stamps;
    files = List.copyOf(stamps.keySet());
  }

  /** Returns each jar in these folders, with its {@linkplain FileStamps stamp}. */
  public static Map<Path, String> survey(List<Path> folders) {
    Map<Path, String> stamps = new TreeMap<>();
    for (Path jar : new JarPluginRepository(folders).getPluginPaths()) {
      stamps.put(jar, FileStamps.of(jar));
    }
    return stamps;
  }

  /** Tells whether the folders still hold the very jars that were loaded. */
  public boolean isCurrent(List<Path> folders) {
    return stamps.equals(survey(folders));
  }

  /** Loads every jar in these folders, but for those that have not changed since {@code before}. */
  public static PluginFolder load(
      List<Path> folders, Path cache, Workers workers, @Nullable PluginFolder before) {
    PluginFolder loaded =
        new PluginFolder(survey(folders), before == null ? new PluginLinker(cache) : before.linker);
    List<PluginJar> jars = loaded.read();
    // A jar's closure is larger than that of each of its dependencies, so it comes after them.
    IdentityHashMap<PluginJar, List<PluginJar>> closures = new IdentityHashMap<>();
    jars.forEach(jar -> closures.put(jar, loaded.closure(jar)));
    jars.sort(Comparator.comparingInt(jar -> requireNonNull(closures.get(jar)).size()));
    PluginLinker linker = loaded.linker;
    for (PluginJar jar : jars) {
      try {
        List<PluginJar> closure = requireNonNull(closures.get(jar));
        List<Linked> dependencies = loaded.dependencies(jar, closure);
        List<String> key =
            closure.stream().map(part -> loaded.stamps.getOrDefault(part.file(), "")).toList();
        Started known = before == null ? null : before.started.get(key);
        loaded.enter(
            key, known != null ? known : start(linker.link(jar, dependencies), closure, workers));
      } catch (PluginException e) {
        loaded.reject(jar.file(), e);
      }
    }
    return loaded;
  }

  /** Returns every jar that was found, loaded or not. */
  public List<Path> files() {
    return files;
  }

  /** Returns the rungs. Several may claim one name. */
  public List<LoadedRung> rungs() {
    // A twin's rung stays only beside a rival, so that the name is refused with both files.
    return rungs.stream()
        .filter(rung -> !rejected.containsKey(rung.jars().get(0)) || hasRival(rung))
        .toList();
  }

  private boolean hasRival(LoadedRung rung) {
    String name = rung.descriptor().name();
    return rungs.stream().filter(other -> other.descriptor().name().equals(name)).count() > 1;
  }

  /** Returns why each rejected jar was. */
  public Map<Path, String> rejected() {
    return Collections.unmodifiableMap(rejected);
  }

  private void reject(Path file, PluginException e) {
    LOG.debug("Rejected {}", file, e);
    rejected.put(file, e.reason());
  }

  private List<PluginJar> read() {
    String apiVersion = ApiVersion.current();
    List<PluginJar> jars = new ArrayList<>();
    for (Path file : files) {
      try {
        PluginJar jar = PluginJar.read(file, apiVersion);
        jars.add(jar);
        byId.computeIfAbsent(jar.id(), id -> new ArrayList<>()).add(jar);
      } catch (PluginException e) {
        reject(file, e);
      }
    }
    return jars;
  }

  /** Returns the jar, and then all that it depends on and that is here. */
  private List<PluginJar> closure(PluginJar root) {
    List<PluginJar> closure = new ArrayList<>(List.of(root));
    Set<String> seen = new HashSet<>(Set.of(root.id()));
    for (int i = 0; i < closure.size(); i++) {
      for (PluginDependency dependency : closure.get(i).descriptor().getDependencies()) {
        List<PluginJar> found = byId.get(dependency.getPluginId());
        if (found != null && seen.add(dependency.getPluginId())) {
          closure.add(found.get(0));
        }
      }
    }
    return closure;
  }

  private List<Linked> dependencies(PluginJar jar, List<PluginJar> closure) throws PluginException {
    resolve(closure.stream().map(PluginJar::descriptor).toList());
    List<Linked> dependencies = new ArrayList<>();
    for (PluginDependency dependency : jar.descriptor().getDependencies()) {
      Linked target = linked.get(dependency.getPluginId());
      if (target != null) {
        dependencies.add(target);
      } else if (!dependency.isOptional()) {
        throw new PluginException(
            "it needs the plugin %s, which was rejected. Mend that one first"
                .formatted(dependency.getPluginId()));
      }
    }
    return dependencies;
  }

  private static void resolve(List<PluginDescriptor> closure) throws PluginException {
    DependencyResolver.Result result;
    try {
      result = new DependencyResolver(PluginJar.VERSIONS).resolve(closure);
    } catch (RuntimeException e) {
      throw new PluginException(
          "its Plugin-Dependencies cannot be checked (" + e + "). Write them as id@>=1.2.3", e);
    }
    if (result.hasCyclicDependency()) {
      throw new PluginException(
          "its dependencies form a cycle among %s. Break it"
              .formatted(closure.stream().map(PluginDescriptor::getPluginId).toList()));
    }
    if (result.hasNotFoundDependencies()) {
      throw new PluginException(
          "it needs the plugin %s, which is missing or was rejected. Put a working jar of it here"
              .formatted(String.join(" and ", result.getNotFoundDependencies())));
    }
    if (result.hasWrongVersionDependencies()) {
      DependencyResolver.WrongDependencyVersion wrong = result.getWrongVersionDependencies().get(0);
      throw new PluginException(
          "it needs %s %s, and the one here is %s. Take both jars from one release"
              .formatted(
                  wrong.getDependencyId(), wrong.getRequiredVersion(), wrong.getExistingVersion()));
    }
  }

  private static Started start(Linked plugin, List<PluginJar> closure, Workers workers)
      throws PluginException {
    List<Path> jars = closure.stream().map(PluginJar::file).toList();
    List<LoadedRung> found;
    try {
      found =
          workers.guarded(
              workers.patience().toLoad(),
              () -> plugin.rungs().stream().map(r -> LoadedRung.of(r, jars)).toList());
    } catch (ExecutionException e) {
      throw new PluginException(
          "creating its rungs " + e.getMessage() + ". Rebuild or remove it", e);
    }
    if (found.isEmpty() && plugin.jar().listsRungs()) {
      throw new PluginException(
          "it lists rungs in META-INF/services, but provides none. In module-info.java, write:"
              + " provides aegis.spi.Rung with YOUR_CLASS");
    }
    return new Started(plugin, found);
  }

  private void enter(List<String> key, Started jar) throws PluginException {
    Linked plugin = jar.plugin();
    started.put(key, jar);
    rungs.addAll(jar.rungs());
    List<PluginJar> twins = requireNonNull(byId.get(plugin.jar().id()));
    if (twins.size() > 1) {
      throw new PluginException(
          "%s are all the plugin %s. Remove all but one"
              .formatted(twins.stream().map(PluginJar::file).toList(), plugin.jar().id()));
    }
    linked.put(plugin.jar().id(), plugin);
    LOG.debug("Loaded {} with {} rungs", plugin.jar().file(), jar.rungs().size());
  }
}
