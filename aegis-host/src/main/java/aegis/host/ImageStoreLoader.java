package aegis.host;

import aegis.host.config.ConfigException;
import aegis.host.environment.StateFolder;
import aegis.host.environment.SystemAccess;
import aegis.host.network.RegistryConnector;
import aegis.host.plugin.DependencyPlugins;
import aegis.host.plugin.PluginFolder;
import aegis.spi.ImageStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens a host's store of images when it is first needed, since its plugin is large. */
final class ImageStoreLoader {
  private final Path folder;
  private final SystemAccess system;
  private @Nullable ImageStore store;

  ImageStoreLoader(Path folder, SystemAccess system) {
    this.folder = folder;
    this.system = system;
  }

  /**
   * Returns the store, unless its plugin is missing. Throws {@link ConfigException} if it is
   * broken.
   */
  synchronized Optional<ImageStore> open(PluginFolder plugins) {
    if (store == null) {
      store =
          plugins
              .imageStore()
              .or(() -> DependencyPlugins.service(ImageStore.Provider.class))
              .map(this::open)
              .orElse(null);
    }
    return Optional.ofNullable(store);
  }

  private ImageStore open(ImageStore.Provider provider) {
    try {
      StateFolder.makePrivate(folder);
      return provider.open(folder.toRealPath(), new RegistryConnector(system));
    } catch (IOException e) {
      throw new ConfigException("the image store cannot be opened: " + e.getMessage(), e);
    }
  }

  synchronized void close() {
    if (store != null) {
      store.close();
    }
  }
}
