package aegis.images.unpack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A later image may share a layer that release 0.2.0 has stored. */
class StoredLayerTest {
  @Test
  void aLayerOfVersion1StillMakesARoot(@TempDir Path folder) throws IOException {
    Path layer = Files.createDirectory(folder.resolve("layer"));
    for (String name : List.of(LayerEntry.LIST, "3")) {
      Files.copy(Path.of("src/test/resources/layer-1", name), layer.resolve(name));
    }
    Path root = folder.toRealPath().resolve("root");

    new RootBuilder(root, new UnpackBudget()).apply(layer);

    assertThat(root.resolve("greet")).hasContent("hello");
    assertThat(Files.isSameFile(root.resolve("greet"), root.resolve("etc/same"))).isTrue();
    assertThat(Files.readSymbolicLink(root.resolve("etc/link"))).hasToString("../greet");
  }
}
