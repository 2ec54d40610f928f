package aegis.images;

import aegis.images.format.Digests;
import aegis.images.format.ImageName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Maps each full name, and each digest of an index, to the digest of an image in the store. */
final class NameTable {
  private final StoreFolder store;
  private final Path file;
  private final Map<String, String> digests = new TreeMap<>();

  /** Reads the table, without the names of images that are gone. */
  NameTable(StoreFolder store) throws IOException {
    this.store = store;
    file = store.path().resolve("names");
    if (Files.exists(file)) {
      StoreFolder.read(file).forEach((name, digest) -> digests.put((String) name, (String) digest));
      Set<String> present = Set.copyOf(StoreFolder.digestsIn(store.images()));
      digests.values().retainAll(present);
    }
  }

  /** Returns the digest that a reference holds, alone or after a name. */
  static Optional<String> digestIn(String reference) {
    return Optional.of(reference.substring(reference.indexOf('@') + 1)).filter(Digests::isDigest);
  }

  /** Returns the digest of the image that a reference names. */
  Optional<String> find(String reference) {
    Optional<String> digest = digestIn(reference);
    if (digest.isPresent()) {
      return digest
          .map(given -> digests.getOrDefault(given, given))
          .filter(own -> Files.isDirectory(store.image(own)));
    }
    return fullName(reference).map(digests::get);
  }

  /** Podman puts localhost/ before a name with no registry, so that is tried second. */
  Optional<String> fullName(String reference) {
    return Stream.of(reference, "localhost/" + reference)
        .flatMap(name -> ImageName.tryParse(name).stream())
        .map(ImageName::toString)
        .filter(digests::containsKey)
        .findFirst();
  }

  List<String> namesOf(String digest) {
    return digests.entrySet().stream()
        .filter(entry -> entry.getValue().equals(digest) && !Digests.isDigest(entry.getKey()))
        .map(Map.Entry::getKey)
        .toList();
  }

  void put(String name, String digest) {
    digests.put(name, digest);
  }

  void remove(String name) {
    digests.remove(name);
  }

  /** Replaces the stored table in one step. The caller has the lock. */
  void save() throws IOException {
    Properties properties = new Properties();
    properties.putAll(digests);
    Files.move(
        StoreFolder.write(store.scratch().resolve("names"), properties),
        file,
        StandardCopyOption.ATOMIC_MOVE);
  }
}
