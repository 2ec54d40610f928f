package aegis.host.plugin;

import static java.util.Objects.requireNonNull;

import aegis.host.config.ConfigException;
import aegis.host.thread.Workers;
import aegis.spi.ImageStore;
import aegis.spi.secrets.SecretInterceptor;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.pf4j.DependencyResolver;
import org.pf4j.PluginDependency;
import org.pf4j.PluginDescriptor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a folder of jars in stages: read the descriptors, order the jars, link each, and create
 * what it provides. A bad jar costs only itself and its dependents. A jar whose manifest names its
 * rungs is linked only when one of them, or a jar that depends on it, is asked for.
 *
 * <p>PF4J finds the jars, parses their descriptors and checks their versions. Its plugin manager is
 * not used, since there one bad jar stops all, and the first of two duplicates wins silently.
 */
public final class PluginFolder {
  private static final Logger LOG = LoggerFactory.getLogger(PluginFolder.class);

  private final Map<Path, String> stamps;
  private final Map<Path, String> rejected = new TreeMap<>();
  private final Map<String, List<PluginJar>> byId = new HashMap<>();
  private final Map<String, LoadedPlugin> accepted = new TreeMap<>();

  /** By the stamps of a jar and of all that it needs. */
  private final Map<List<String>, LoadedPlugin> plugins = new LinkedHashMap<>();

  /** Kept from load to load, so that old and new jars see one API module. */
  private final PluginLinker linker;

  private PluginFolder(Map<Path, String> stamps, PluginLinker linker) {
    this.linker = linker;
    this.stamps = stamps;
  }

  /** Returns each jar in these folders, with its {@linkplain FileStamps stamp}. */
  public static Map<Path, String> jarsIn(List<Path> folders) {
    Map<Path, String> stamps = new TreeMap<>();
    // The gateway asks at each call. PF4J's own listing reads each jar's date many times, to sort.
    for (Path folder : folders) {
      File[] jars =
          folder.toFile().listFiles((in, name) -> name.toLowerCase(Locale.ROOT).endsWith(".jar"));
      for (File jar : jars == null ? new File[0] : jars) {
        stamps.put(jar.toPath(), FileStamps.of(jar.toPath()));
      }
    }
    return stamps;
  }

  /** Loads what {@link #jarsIn} found. A jar that is unchanged since {@code before} is reused. */
  public static PluginFolder load(
      Map<Path, String> stamps, Path cache, Workers workers, @Nullable PluginFolder before) {
    PluginFolder folder =
        new PluginFolder(stamps, before == null ? new PluginLinker(cache) : before.linker);
    List<PluginJar> jars = folder.read();
    // A jar's closure is larger than that of each of its dependencies, so it comes after them.
    IdentityHashMap<PluginJar, List<PluginJar>> closures = new IdentityHashMap<>();
    jars.forEach(jar -> closures.put(jar, folder.closure(jar)));
    jars.sort(Comparator.comparingInt(jar -> requireNonNull(closures.get(jar)).size()));
    for (PluginJar jar : jars) {
      try {
        List<PluginJar> closure = requireNonNull(closures.get(jar));
        List<LoadedPlugin> dependencies = folder.dependencies(jar, closure);
        List<String> key =
            closure.stream().map(part -> stamps.getOrDefault(part.file(), "")).toList();
        LoadedPlugin plugin = before == null ? null : before.plugins.get(key);
        if (plugin == null || plugin.failure().isPresent()) {
          List<Path> files = closure.stream().map(PluginJar::file).toList();
          plugin = new LoadedPlugin(jar, key.get(0), files, dependencies, folder.linker, workers);
        }
        folder.accept(key, plugin);
      } catch (PluginException e) {
        folder.reject(jar.file(), e);
      }
    }
    return folder;
  }

  /** Returns every jar that was found, loaded or not, with its stamp. */
  public Map<Path, String> jars() {
    return Collections.unmodifiableMap(stamps);
  }

  public List<LoadedPlugin> plugins() {
    return List.copyOf(plugins.values());
  }

  /**
   * Returns the mechanism behind secrets, and links its jar on first use.
   *
   * @throws ConfigException if that jar is broken
   */
  public Optional<SecretInterceptor> interceptor() {
    return service(PluginJar::listsInterceptor, LoadedPlugin::interceptor);
  }

  /** As {@link #interceptor}, for the store of images. */
  public Optional<ImageStore.Provider> imageStore() {
    return service(PluginJar::listsImageStore, LoadedPlugin::imageStore);
  }

  private interface ServiceFactory<T> {
    T create(LoadedPlugin plugin) throws PluginException;
  }

  private <T> Optional<T> service(Predicate<PluginJar> lists, ServiceFactory<T> factory) {
    for (LoadedPlugin plugin : accepted.values()) {
      try {
        if (lists.test(plugin.jar())) {
          return Optional.of(factory.create(plugin));
        }
      } catch (PluginException e) {
        throw new ConfigException(plugin.jar().file() + " was rejected: " + e.reason(), e);
      }
    }
    return Optional.empty();
  }

  /** Returns the rungs that claim this name, and links only the jars that may hold one. */
  public List<LoadedRung> rungsNamed(String name) {
    List<LoadedRung> claims = new ArrayList<>();
    for (LoadedPlugin plugin : plugins.values()) {
      Optional<Set<String>> names = plugin.jar().rungNames();
      if ((names.isEmpty() || names.get().contains(name)) && plugin.start()) {
        plugin.rungs().stream()
            .filter(r -> r.descriptor().name().equals(name))
            .forEach(claims::add);
      }
    }
    // A duplicate jar's rung is kept only if another has its name, so that the error names both
    // files.
    boolean isLoneDuplicate =
        claims.size() == 1 && rejected.containsKey(claims.get(0).jars().get(0));
    return isLoneDuplicate ? List.of() : claims;
  }

  /** Links every jar, and returns the names of the rungs. */
  public Set<String> rungNames() {
    Set<String> names = new TreeSet<>();
    for (LoadedPlugin plugin : plugins.values()) {
      plugin.start();
      plugin.rungs().forEach(rung -> names.add(rung.descriptor().name()));
    }
    names.removeIf(name -> rungsNamed(name).isEmpty());
    return names;
  }

  /** Links every jar, and returns why each rejected one was. */
  public Map<Path, String> rejected() {
    Map<Path, String> all = new TreeMap<>(rejected);
    for (LoadedPlugin plugin : plugins.values()) {
      plugin.start();
      plugin.failure().ifPresent(e -> all.put(plugin.jar().file(), e.reason()));
    }
    return all;
  }

  private void reject(Path file, PluginException e) {
    LOG.debug("Rejected {}", file, e);
    rejected.put(file, e.reason());
  }

  private List<PluginJar> read() {
    List<PluginJar> jars = new ArrayList<>();
    for (Path file : stamps.keySet()) {
      try {
        PluginJar jar = PluginJar.read(file);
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

  private List<LoadedPlugin> dependencies(PluginJar jar, List<PluginJar> closure)
      throws PluginException {
    resolve(closure.stream().map(PluginJar::descriptor).toList());
    List<LoadedPlugin> dependencies = new ArrayList<>();
    for (PluginDependency dependency : jar.descriptor().getDependencies()) {
      LoadedPlugin target = accepted.get(dependency.getPluginId());
      if (target == null && !dependency.isOptional()) {
        throw PluginException.needsRejected(dependency.getPluginId());
      }
      if (target != null && (!dependency.isOptional() || target.start())) {
        dependencies.add(target);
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

  private void accept(List<String> key, LoadedPlugin plugin) throws PluginException {
    plugins.put(key, plugin);
    if (plugin.jar().rungNames().isEmpty() && !plugin.start()) {
      return;
    }
    String id = plugin.jar().id();
    List<PluginJar> duplicates = requireNonNull(byId.get(id));
    if (duplicates.size() > 1) {
      throw new PluginException(
          "%s are all the plugin %s. Remove all but one"
              .formatted(duplicates.stream().map(PluginJar::file).toList(), id));
    }
    accepted.put(id, plugin);
  }
}
