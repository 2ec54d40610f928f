package aegis.host.plugin;

import aegis.spi.ImageStore;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.pf4j.DefaultVersionManager;
import org.pf4j.ManifestPluginDescriptorFinder;
import org.pf4j.PluginDescriptor;
import org.pf4j.VersionManager;

/**
 * What can be known of a jar without running any of it.
 *
 * @param rungNames the names in {@code Plugin-Rungs}, if the manifest has that entry
 * @param listsRungs whether it has a service file for rungs, which Java ignores in a module
 * @param listsInterceptor whether it has a service file for the mechanism behind secrets
 * @param listsImageStore whether it has a service file for the store of images
 */
record PluginJar(
    Path file,
    PluginDescriptor descriptor,
    Optional<Set<String>> rungNames,
    boolean listsRungs,
    boolean listsInterceptor,
    boolean listsImageStore) {
  static final String RUNG_SERVICES = "META-INF/services/aegis.spi.Rung";
  private static final String API_VERSION = ApiVersion.current();

  /** The shipped jars all ask for this release, which needs no parser of versions. */
  static final VersionManager VERSIONS =
      new DefaultVersionManager() {
        @Override
        public boolean checkVersionConstraint(String version, String constraint) {
          boolean isThisRelease =
              version.equals(API_VERSION)
                  && (constraint.equals(version) || constraint.equals(">=" + version));
          return isThisRelease || super.checkVersionConstraint(version, constraint);
        }
      };

  private static final Pattern BARE_VERSION = Pattern.compile("\\d+\\.\\d+\\.\\d+");
  private static final String VERSIONED_MODULE_INFO = "META-INF/versions/\\d+/module-info\\.class";

  /** Parses a manifest that has been read already. */
  private static final class DescriptorParser extends ManifestPluginDescriptorFinder {
    PluginDescriptor parse(Manifest manifest) {
      return createPluginDescriptor(manifest);
    }
  }

  static PluginJar read(Path file) throws PluginException {
    try (JarFile jar = new JarFile(file.toFile(), false)) {
      Manifest manifest = jar.getManifest();
      if (manifest == null) {
        throw new PluginException("it has no manifest, so it is not a plugin. Remove it");
      }
      PluginDescriptor descriptor = describe(manifest);
      if (jar.getEntry("aegis/spi/Rung.class") != null && isModular(jar)) {
        throw new PluginException(
            "it bundles the Aegis API. Rebuild it with aegis-api in the \"provided\" scope");
      }
      String rungNames = manifest.getMainAttributes().getValue("Plugin-Rungs");
      return new PluginJar(
          file,
          descriptor,
          Optional.ofNullable(rungNames).map(PluginJar::names),
          jar.getEntry(RUNG_SERVICES) != null,
          jar.getEntry("META-INF/services/" + SecretInterceptor.class.getName()) != null,
          jar.getEntry("META-INF/services/" + ImageStore.Provider.class.getName()) != null);
    } catch (IOException e) {
      throw new PluginException(
          "it cannot be read as a jar (" + e.getMessage() + "). Copy it in again, whole", e);
    }
  }

  private static boolean isModular(JarFile jar) {
    return jar.getEntry("module-info.class") != null
        || jar.stream().anyMatch(entry -> entry.getName().matches(VERSIONED_MODULE_INFO));
  }

  boolean isModular() throws IOException {
    try (JarFile jar = new JarFile(file.toFile(), false)) {
      return isModular(jar);
    }
  }

  private static Set<String> names(String list) {
    Set<String> names = new TreeSet<>(List.of(list.replace(',', ' ').split(" ", -1)));
    names.remove("");
    return names;
  }

  private static PluginDescriptor describe(Manifest manifest) throws PluginException {
    try {
      PluginDescriptor descriptor = new DescriptorParser().parse(manifest);
      if (isBlank(descriptor.getPluginId()) || isBlank(descriptor.getVersion())) {
        throw new PluginException(
            "its manifest lacks Plugin-Id or Plugin-Version. Add both, or remove the jar");
      }
      String requires = atLeast(descriptor.getRequires());
      if (!VERSIONS.checkVersionConstraint(API_VERSION, requires)) {
        throw new PluginException(
            "it needs Aegis API %s, and this is %s. Upgrade Aegis, or use a build for this version"
                .formatted(requires, API_VERSION));
      }
      return descriptor;
    } catch (RuntimeException e) {
      throw new PluginException(
          "its manifest is malformed (" + e + "). Write versions as in Plugin-Requires: >=1.2.3",
          e);
    }
  }

  /**
   * A bare version is the one that the plugin was built for, and every later API is compatible with
   * it.
   */
  private static String atLeast(String constraint) {
    return BARE_VERSION.matcher(constraint).matches() ? ">=" + constraint : constraint;
  }

  private static boolean isBlank(@Nullable String text) {
    return text == null || text.isBlank();
  }

  String id() {
    return descriptor.getPluginId();
  }

  /** Tells whether it lists only secrets or images. Their libraries are large. */
  boolean hasOnlyServices() {
    return (listsInterceptor || listsImageStore) && !listsRungs;
  }

  /** Returns the jar and its private dependencies, which are unpacked once into the cache. */
  List<Path> paths(Path cache) throws IOException {
    List<Path> paths = new ArrayList<>(List.of(file));
    try (JarFile jar = new JarFile(file.toFile(), false)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        if (!name.startsWith("META-INF/lib/") || !name.endsWith(".jar")) {
          continue;
        }
        // The file keeps its name, since an automatic module is named after it.
        Path folder = cache.resolve("lib-" + Long.toHexString(entry.getCrc()));
        Path copy = folder.resolve(name.substring(name.lastIndexOf('/') + 1));
        if (!Files.exists(copy) || Files.size(copy) != entry.getSize()) {
          Path partial = Files.createTempFile(Files.createDirectories(folder), "", ".partial");
          try (InputStream in = jar.getInputStream(entry)) {
            Files.copy(in, partial, StandardCopyOption.REPLACE_EXISTING);
            Files.move(partial, copy, StandardCopyOption.ATOMIC_MOVE);
          } finally {
            Files.deleteIfExists(partial);
          }
        }
        paths.add(copy);
      }
    }
    return paths;
  }
}
