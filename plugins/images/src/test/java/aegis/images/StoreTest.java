package aegis.images;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.images.format.ImageException;
import aegis.spi.StoredImage;
import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StoreTest extends StoreFixture {
  private static TestImage image(String top) throws IOException {
    return new TestImage(new TestLayer().file("base", "shared"), new TestLayer().file("top", top));
  }

  @Test
  void eachFormOfArchiveGivesTheSameFiles() throws IOException {
    TestImage image = image("1");
    for (byte[] archive :
        List.of(
            image.dockerArchive("a:1"),
            image.ociArchive("a:1"),
            TestImage.gzip(image.dockerArchive("a:1")),
            Zstd.compress(image.ociArchive("a:1")))) {
      StoredImage stored = load(archive);
      assertThat(stored.names()).containsExactly("docker.io/library/a:1");
      assertThat(tree(stored.root())).containsExactly("base", "top");
      store.remove("a:1", said::add);
    }
    assertStoreIsEmpty();
  }

  @Test
  void anImageIsFoundByItsNameItsDigestAndThatOfItsIndex() throws IOException {
    TestImage image = image("1");
    load(image.ociArchive("localhost/a:1"));
    for (String reference :
        List.of(
            "localhost/a:1", "a:1", "a@" + image.manifest, "a:9@" + image.index, image.manifest)) {
      assertThat(store.find(reference).map(StoredImage::digest))
          .as(reference)
          .contains(image.manifest);
    }
    assertThat(store.find("a:2")).isEmpty();
    assertThat(store.find("a:1@sha256:" + "0".repeat(64))).isEmpty();
  }

  @Test
  void theImagesSettingsAreKept() throws IOException {
    String settings =
        "{'Env':['A=b=é','junk'],'Entrypoint':['run'],'Cmd':['','x'],'WorkingDir':'/link/new'}";
    StoredImage image =
        load(new TestImage(settings, new TestLayer().link("link", "/real")).ociArchive("a:1"));

    assertThat(image.environment()).isEqualTo(Map.of("A", "b=é"));
    assertThat(image.command()).containsExactly("run", "", "x");
    assertThat(image.workingDirectory()).isEqualTo("/real/new");
  }

  @Test
  void aSharedLayerIsStoredOnceAndGoesWithItsLastImage() throws IOException {
    Path one = load(image("1").ociArchive("a:1")).root();
    Path two = load(image("2").dockerArchive("a:2")).root();

    assertThat(Files.isSameFile(one.resolve("base"), two.resolve("base"))).isTrue();
    store.remove("a:1", said::add);
    assertThat(two.resolve("base")).hasContent("shared");
    assertThat(folder.resolve("store/layers").toFile().list()).hasSize(2);
    store.remove("a:2", said::add);
    assertStoreIsEmpty();
  }

  @Test
  void anImageThatLosesItsNameStaysUnderItsDigest() throws IOException {
    String old = load(image("1").ociArchive("a:1")).digest();
    load(image("2").ociArchive("a:1"));

    assertThat(store.find("a:1").orElseThrow().root().resolve("top")).hasContent("2");
    assertThat(store.find(old).orElseThrow().names()).isEmpty();
  }

  @Test
  void anImageInUseLosesASpareNameButIsNotRemoved() throws IOException {
    load(image("1").ociArchive("a:1"));
    StoredImage image = load(image("1").ociArchive("a:2"));
    Runnable release = image.hold();
    Runnable other = image.hold();
    assertThat(image.root().resolveSibling(ImageUsers.FOLDER).toFile().list()).hasSize(1);
    other.run();
    other.run();
    Path owner = Files.createDirectory(folder.resolve("owner"));
    store.remove("a:2", said::add);

    assertThatThrownBy(() -> store.remove("a:1", said::add))
        .hasMessageContaining("in use by process");
    image.keepFor(owner);
    release.run();
    assertThatThrownBy(() -> store.remove(image.digest(), said::add))
        .hasMessageContaining(owner.toString());
    Files.delete(owner);
    store.remove("a:1", said::add);
    assertThatThrownBy(image::hold).hasMessageContaining("has been removed");
  }

  @Test
  void aChangedLayerIsRefused() throws IOException {
    String archive = new String(image("original").dockerArchive("a:1"), ISO_8859_1);
    assertThatThrownBy(() -> load(archive.replace("original", "tampered").getBytes(ISO_8859_1)))
        .hasMessageContaining("wrong digest");
    assertStoreIsEmpty();
  }

  @Test
  void aDamagedArchiveIsRefusedOrGivesTheRightFiles() throws IOException {
    Random random = new Random(17);
    List<byte[]> whole =
        List.of(
            image("1").ociArchive("a:1"),
            image("1").dockerArchive("a:1"),
            TestImage.gzip(image("1").ociArchive("a:1")));
    for (int round = 0; round < 300; round++) {
      byte[] archive = whole.get(round % 3).clone();
      int place = random.nextInt(archive.length);
      archive[place] = (byte) random.nextInt();
      try {
        StoredImage image = load(random.nextBoolean() ? archive : Arrays.copyOf(archive, place));
        assertThat(tree(image.root())).containsExactly("base", "top");
        store.remove(image.digest(), said::add);
      } catch (ImageException e) {
        assertThat(e.getMessage()).doesNotContain("image store");
      }
      assertStoreIsEmpty();
    }
  }

  @Test
  void otherFilesAreNamedForWhatTheyAre() throws IOException {
    assertThatThrownBy(() -> load(new TestLayer().file("bin/sh", "").bytes()))
        .hasMessageContaining("not an image archive");
    assertThatThrownBy(() -> load("text\n".repeat(500).getBytes(UTF_8)))
        .hasMessageContaining("not a tar archive");
    String archive = new String(image("1").dockerArchive("a:1"), ISO_8859_1);
    assertThatThrownBy(() -> load(archive.replace("linux", "plan9").getBytes(ISO_8859_1)))
        .hasMessageContaining("is for \"plan9/");
  }

  @Test
  void aStoreOfALaterFormatIsLeftAlone() throws IOException {
    load(image("1").ociArchive("a:1"));
    assertThat(folder.resolve("store/version")).hasContent("1");
    Files.writeString(folder.resolve("store/version"), "2\n");
    assertThatThrownBy(() -> StoreFolder.open(folder.resolve("store")))
        .hasMessageContaining("Upgrade Aegis");
  }
}
