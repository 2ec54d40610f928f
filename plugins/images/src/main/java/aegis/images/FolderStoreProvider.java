package aegis.images;

import aegis.spi.ImageStore;
import java.io.IOException;
import java.nio.file.Path;

/** The plugin's service. */
public final class FolderStoreProvider implements ImageStore.Provider {
  /** Creates the provider. */
  public FolderStoreProvider() {}

  @Override
  public ImageStore open(Path folder, ImageStore.Connector connector) throws IOException {
    return new FolderStore(StoreFolder.open(folder), connector, System.getenv());
  }
}
