package aegis.images;

import aegis.images.archive.ImageArchive;
import aegis.images.format.ImageException;
import aegis.images.format.ImageName;
import aegis.images.format.SourceImage;
import aegis.images.registry.RegistryPull;
import aegis.images.registry.RegistrySettings;
import aegis.spi.ImageStore;
import aegis.spi.StoredImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The store of images in one folder. */
final class FolderStore implements ImageStore {
  private final StoreFolder store;
  private final Connector connector;
  private final Map<String, String> environment;
  private final ImageUsers users = new ImageUsers();

  /** The environment says where logins and certificates are. */
  FolderStore(StoreFolder store, Connector connector, Map<String, String> environment) {
    this.store = store;
    this.connector = connector;
    this.environment = environment;
  }

  @Override
  public Optional<StoredImage> find(String reference) throws IOException {
    NameTable names = new NameTable(store);
    Optional<String> digest = names.find(reference);
    return digest.isEmpty() ? Optional.empty() : read(digest.get(), names);
  }

  private Optional<StoredImage> read(String digest, NameTable names) throws IOException {
    try {
      return Optional.of(UnpackedImage.read(store, digest, names, users));
    } catch (NoSuchFileException e) {
      if (Files.exists(store.image(digest))) {
        throw new ImageException("an image is damaged. Remove it: aegis image remove " + digest, e);
      }
      return Optional.empty();
    }
  }

  @Override
  public List<StoredImage> list() throws IOException {
    NameTable names = new NameTable(store);
    List<StoredImage> all = new ArrayList<>();
    for (String digest : StoreFolder.digestsIn(store.images())) {
      read(digest, names).ifPresent(all::add);
    }
    all.sort(Comparator.comparing(image -> String.join(" ", image.names())));
    return List.copyOf(all);
  }

  @Override
  public StoredImage pull(String reference, Consumer<String> progress) throws IOException {
    ImageName name = ImageName.parse(reference);
    return StoreUpdate.run(
        store,
        progress,
        update -> {
          progress.accept("pulling " + name);
          SourceImage image =
              RegistryPull.start(
                  name, new RegistrySettings(environment), connector, store.scratch(), progress);
          update.add(image, List.of(name));
          return find(image.digest()).orElseThrow();
        });
  }

  @Override
  public List<StoredImage> importArchive(
      Path file, Optional<String> name, Consumer<String> progress) throws IOException {
    List<ImageName> given = name.isEmpty() ? List.of() : List.of(ImageName.parse(name.get()));
    if (given.stream().anyMatch(one -> one.digest().isPresent())) {
      throw new ImageException(
          "an image cannot be given a digest. Name it with a tag, as in tool:1");
    }
    return StoreUpdate.run(
        store,
        progress,
        update -> {
          List<ImageArchive.NamedImage> found = ImageArchive.read(file, store.scratch());
          if (found.size() > 1 && !given.isEmpty()) {
            throw new ImageException(
                file
                    + " holds several images, and one name cannot serve them all. Leave the name"
                    + " out");
          }
          List<StoredImage> added = new ArrayList<>();
          for (ImageArchive.NamedImage one : found) {
            update.add(one.image(), given.isEmpty() ? one.names() : given);
            StoredImage image = find(one.image().digest()).orElseThrow();
            if (image.names().isEmpty()) {
              progress.accept("the image has no name. Use its digest, or import it with --name");
            }
            added.add(image);
          }
          return List.copyOf(added);
        });
  }

  @Override
  public void remove(String reference, Consumer<String> progress) throws IOException {
    StoreUpdate.run(
        store,
        progress,
        update -> {
          update.remove(reference);
          return reference;
        });
  }

  @Override
  public void close() {
    users.releaseAll();
  }
}
