package aegis.images;

import aegis.images.format.Digests;
import aegis.images.format.ImageException;
import aegis.images.format.ImageName;
import aegis.images.format.SourceImage;
import aegis.images.unpack.LayerUnpacker;
import aegis.images.unpack.Trees;
import aegis.images.unpack.UnpackBudget;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** One change to the store. Changes take turns, and each clears away what an earlier one left. */
final class StoreUpdate {
  interface Change<T> {
    T apply(StoreUpdate update) throws IOException;
  }

  private final StoreFolder store;
  private final Consumer<String> progress;

  private StoreUpdate(StoreFolder store, Consumer<String> progress) {
    this.store = store;
    this.progress = progress;
  }

  static <T> T run(StoreFolder store, Consumer<String> progress, Change<T> change)
      throws ImageException {
    Path lock = store.path().resolve("lock");
    // A file lock is the whole JVM's, where each host has its own copy of this class.
    synchronized (lock.toString().intern()) {
      try (FileChannel channel =
          FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        if (channel.tryLock() == null) {
          progress.accept("waiting for another change to the image store");
          channel.lock();
        }
        store.create();
        Trees.empty(store.scratch());
        StoreUpdate update = new StoreUpdate(store, progress);
        try (Closeable cleanup = update::removeUnused) {
          return change.apply(update);
        }
      } catch (ImageException e) {
        throw e;
      } catch (IOException e) {
        throw new ImageException(
            "the image store %s cannot be changed (%s). If its disk is full, make room, or move it with AEGIS_STATE"
                .formatted(store.path(), ImageException.quote(e.toString())),
            e);
      } catch (InvalidPathException e) {
        throw new ImageException(
            "a file's name cannot be spelt in this JVM's locale. Set LC_ALL=C.UTF-8", e);
      }
    }
  }

  /** Adds an image unless it is there, and points these names at it. */
  void add(SourceImage image, List<ImageName> names) throws IOException {
    if (!Files.isDirectory(store.image(image.digest()))) {
      addLayers(image);
      Path folder = Files.createDirectory(inScratch(image.digest()));
      UnpackedImage.build(folder, image.config(), store);
      Files.move(folder, store.image(image.digest()), StandardCopyOption.ATOMIC_MOVE);
    }
    NameTable table = new NameTable(store);
    names.forEach(name -> table.put(name.toString(), image.digest()));
    image.aliases().forEach(alias -> table.put(alias, image.digest()));
    table.save();
  }

  private void addLayers(SourceImage image) throws IOException {
    UnpackBudget budget = new UnpackBudget();
    List<String> digests = image.config().layers();
    for (int index = 0; index < digests.size(); index++) {
      String digest = digests.get(index);
      boolean isStored = Files.isDirectory(store.layer(digest));
      progress.accept(
          "layer %d of %d%s"
              .formatted(index + 1, digests.size(), isStored ? " is already here" : ""));
      if (!isStored) {
        Path folder = Files.createDirectory(inScratch(digest));
        try (InputStream layer = image.layers().get(index).open()) {
          LayerUnpacker.unpack(layer, digest, folder, budget);
        }
        Files.move(folder, store.layer(digest), StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  private Path inScratch(String digest) {
    return store.scratch().resolve(Digests.hex(digest));
  }

  void remove(String reference) throws IOException {
    NameTable table = new NameTable(store);
    String digest =
        table
            .find(reference)
            .orElseThrow(
                () ->
                    new ImageException(
                        "there is no image "
                            + ImageException.quote(reference)
                            + ". See: aegis image list"));
    if (NameTable.digestIn(reference).isEmpty() && table.namesOf(digest).size() > 1) {
      table.remove(table.fullName(reference).orElseThrow());
      table.save();
      return;
    }
    Path folder = store.image(digest);
    Optional<String> user = ImageUsers.anyOf(folder);
    if (user.isEmpty()) {
      // Once it has moved, nobody can begin to use it. Someone may have just before.
      Path moved = Files.move(folder, inScratch(digest), StandardCopyOption.ATOMIC_MOVE);
      user = ImageUsers.anyOf(moved);
      if (user.isPresent()) {
        Files.move(moved, folder, StandardCopyOption.ATOMIC_MOVE);
      }
    }
    if (user.isPresent()) {
      throw new ImageException("the image " + reference + " is in use by " + user.get());
    }
    // First, since a full disk has no room for the new table.
    removeUnused();
    new NameTable(store).save();
  }

  private void removeUnused() throws IOException {
    Trees.empty(store.scratch());
    Set<String> unused = new TreeSet<>(StoreFolder.digestsIn(store.layers()));
    for (String image : StoreFolder.digestsIn(store.images())) {
      UnpackedImage.layersOf(store.image(image)).forEach(unused::remove);
    }
    for (String layer : unused) {
      Trees.remove(
          Files.move(store.layer(layer), inScratch(layer), StandardCopyOption.ATOMIC_MOVE));
    }
  }
}
