package aegis.images;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.images.unpack.Trees;
import aegis.spi.ImageStore;
import aegis.spi.StoredImage;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test an empty store. */
abstract class StoreFixture {
  final List<String> said = new CopyOnWriteArrayList<>();
  final Map<String, String> environment = new HashMap<>();
  Path folder;
  ImageStore store;

  @BeforeEach
  final void openStore() throws IOException {
    folder = Files.createTempDirectory("aegis-store-").toRealPath();
    environment.put("HOME", folder.toString());
    store =
        new FolderStore(
            StoreFolder.open(Files.createDirectory(folder.resolve("store"))),
            Socket::new,
            environment);
  }

  @AfterEach
  final void removeStore() throws IOException {
    store.close();
    Trees.remove(folder);
  }

  StoredImage load(byte[] archive) throws IOException {
    Path file = Files.write(folder.resolve("archive.tar"), archive);
    return store.importArchive(file, Optional.empty(), said::add).get(0);
  }

  Path unpack(TestLayer... layers) throws IOException {
    return load(new TestImage(layers).dockerArchive("test:1")).root();
  }

  static List<String> tree(Path root) throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.skip(1).map(path -> root.relativize(path).toString()).sorted().toList();
    }
  }

  void assertStoreIsEmpty() throws IOException {
    assertThat(store.list()).isEmpty();
    assertThat(tree(folder.resolve("store")))
        .isSubsetOf("images", "layers", "scratch", "lock", "names", "version");
  }
}
