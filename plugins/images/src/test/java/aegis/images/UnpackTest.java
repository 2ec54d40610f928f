package aegis.images;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.images.format.ImageException;
import aegis.images.unpack.LayerUnpacker;
import aegis.images.unpack.UnpackBudget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class UnpackTest extends StoreFixture {
  private static int mode(Path path) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & 07777;
  }

  private void assertRefused(String reason, TestLayer layer) throws IOException {
    assertThatThrownBy(() -> unpack(layer))
        .isInstanceOf(ImageException.class)
        .hasMessageContaining(reason);
    assertStoreIsEmpty();
  }

  @Test
  void whiteoutsAndOpaqueFoldersHideOnlyTheLowerLayers() throws IOException {
    Path root =
        unpack(
            new TestLayer()
                .file("gone/file", "")
                .file("opaque/old", "")
                .file("opaque/inner/old", "")
                .file("again", "1"),
            new TestLayer()
                .file("opaque/inner/new", "")
                .file("opaque/.wh..wh..opq", "")
                .file(".wh.gone", "")
                .file("again", "2")
                .file(".wh.again", "")
                .file("never/.wh.there", ""));

    assertThat(tree(root)).containsExactly("again", "opaque", "opaque/inner", "opaque/inner/new");
    assertThat(root.resolve("again")).hasContent("2");
  }

  @Test
  void anEntryReplacesOneOfAnotherKind() throws IOException {
    Path root =
        unpack(
            new TestLayer()
                .file("a/file", "")
                .file("b", "")
                .file("real/kept", "")
                .link("c", "real"),
            new TestLayer()
                .file("a", "now")
                .folder("b", 0755)
                .folder("c", 0755)
                .file("c/.wh..wh..opq", ""));

    assertThat(tree(root)).containsExactly("a", "b", "c", "real", "real/kept");
    assertThat(root.resolve("a")).hasContent("now");
    assertThat(Files.isDirectory(root.resolve("c"), NOFOLLOW_LINKS)).isTrue();
  }

  @Test
  void aHardLinkKeepsItsContentWhenTheOtherNameIsReplaced() throws IOException {
    Path root =
        unpack(
            new TestLayer().file("one", "old").hardLink("two", "one"),
            new TestLayer().hardLink("three", "./one").file("one", "new"));

    assertThat(root.resolve("one")).hasContent("new");
    assertThat(root.resolve("two")).hasContent("old");
    assertThat(Files.isSameFile(root.resolve("two"), root.resolve("three"))).isTrue();
  }

  @Test
  void aReadOnlyFolderTakesChildrenKeepsItsModeAndCanBeRemoved() throws IOException {
    Path root =
        unpack(
            new TestLayer()
                .folder("closed", 0555)
                .file("closed/first", "")
                .folder("closed/inner", 0),
            new TestLayer().file("closed/second", "").file("closed/.wh.first", ""));

    assertThat(root.resolve("closed").toFile().list()).containsExactlyInAnyOrder("second", "inner");
    assertThat(mode(root.resolve("closed"))).isEqualTo(0555);
    assertThat(mode(root.resolve("closed/inner"))).isZero();
    store.remove("test:1", said::add);
    assertStoreIsEmpty();
  }

  @Test
  void noDeviceAndNoSetIdBitIsMade() throws IOException {
    byte[] none = new byte[0];
    Path root =
        unpack(
            new TestLayer()
                .add(TarConstants.LF_CHR, "tty", 0666, "", none)
                .add(TarConstants.LF_BLK, "disk", 0666, "", none)
                .add(TarConstants.LF_FIFO, "pipe", 0666, "", none)
                .add(TarConstants.LF_NORMAL, "su", 06755, "", none)
                .folder("shared", 03777));

    assertThat(tree(root)).containsExactly("shared", "su");
    assertThat(mode(root.resolve("su"))).isEqualTo(0755);
    assertThat(mode(root.resolve("shared"))).isEqualTo(01777);
  }

  @Test
  void linksAreFollowedInsideTheImage() throws IOException {
    Path outside = Files.createDirectory(folder.resolve("outside"));
    Files.writeString(outside.resolve("file"), "mine");
    Path root =
        unpack(
            new TestLayer()
                .link("absolute", outside)
                .link("up", "../../../..")
                .link("last", outside.resolve("file")),
            new TestLayer()
                .file("absolute/.wh.file", "")
                .file("absolute/.wh..wh..opq", "")
                .file("absolute/new", "x")
                .file("up/outside/file", "y")
                .file("last", "z")
                .file("/rooted", ""));

    assertThat(tree(outside)).containsExactly("file");
    assertThat(outside.resolve("file")).hasContent("mine");
    assertThat(Path.of(root + "" + outside, "new")).hasContent("x");
    assertThat(root.resolve("outside/file")).hasContent("y");
    assertThat(root.resolve("rooted")).exists();
  }

  @Test
  void pathsThatCannotBeInTheImageAreRefused() throws IOException {
    Path mine = Files.writeString(folder.resolve("mine"), "");
    assertRefused("has .. in it", new TestLayer().file("a/../../file", ""));
    assertRefused("has .. in it", new TestLayer().hardLink("a", "../../../../mine"));
    assertRefused("no file of the image", new TestLayer().hardLink("a", mine));
    assertRefused(
        "no file of the image", new TestLayer().link("out", folder).hardLink("a", "out/mine"));
    assertRefused("names no file", new TestLayer().file("a/.wh...", ""));
    assertRefused("loop of links", new TestLayer().link("a", "a").file("a/b", ""));
    assertRefused("root is not a folder", new TestLayer().link(".", folder));
    assertRefused("longer than 3072 bytes", new TestLayer().file("a/".repeat(2000) + "b", ""));
    // As an entry of its own, since the library takes hours to write such a name.
    byte[] name = "a".repeat(2 << 20).getBytes(UTF_8);
    assertRefused(
        "too long",
        new TestLayer()
            .add(TarConstants.LF_GNUTYPE_LONGNAME, "name", 0644, "", name)
            .file("a", ""));
  }

  @Test
  void theDeepestTreeCanBeRemoved() throws IOException {
    unpack(new TestLayer().file("a/".repeat(1500) + "b", ""));
    store.remove("test:1", said::add);
    assertStoreIsEmpty();
  }

  @Test
  @Tag("slow")
  void noRandomImageChangesAnythingOutsideItself() throws IOException {
    Path outside = Files.createDirectory(folder.resolve("outside"));
    Path canary = Files.writeString(outside.resolve("a"), "mine");
    int modeBefore = mode(outside);
    List<String> paths =
        List.of(
            "a", "b", "a/a", "a/b", "b/a", "b/.wh.a", ".wh.a", "a/.wh..wh..opq", "b/.wh..wh..opq");
    List<String> targets =
        List.of(outside.toString(), canary.toString(), "../../../../outside", "..", "b", "/");
    Random random = new Random(17);
    int accepted = 0;
    for (int round = 0; round < 200; round++) {
      TestLayer[] layers = {new TestLayer(), new TestLayer()};
      for (int count = 0; count < 5; count++) {
        TestLayer layer = layers[random.nextInt(2)];
        String path = paths.get(random.nextInt(paths.size()));
        switch (random.nextInt(7)) {
          case 0 -> layer.file(path, "theirs");
          case 1 -> layer.hardLink(path, paths.get(random.nextInt(5)));
          case 2, 3 -> layer.folder(path, 0500);
          default -> layer.link(path, targets.get(random.nextInt(targets.size())));
        }
      }
      try {
        unpack(layers);
        store.remove("test:1", said::add);
        accepted++;
      } catch (ImageException e) {
        assertThat(e).hasMessageStartingWith("the image is refused");
      }
      assertThat(tree(outside)).containsExactly("a");
      assertThat(canary).hasContent("mine");
      assertThat(Files.getAttribute(canary, "unix:nlink")).isEqualTo(1);
      assertThat(mode(outside)).isEqualTo(modeBefore);
      assertStoreIsEmpty();
    }
    assertThat(accepted).isGreaterThan(40);
  }

  @Test
  void aLayerIsRefusedAtTheHeaderOfAFileThatIsTooLarge() {
    TarArchiveEntry huge = new TarArchiveEntry("huge");
    huge.setSize(UnpackBudget.MAX_BYTES + 1);
    byte[] header = new byte[512];
    assertThatThrownBy(
            () -> {
              huge.writeEntryHeader(header, ZipEncodingHelper.getZipEncoding(UTF_8), true);
              LayerUnpacker.unpack(
                  new ByteArrayInputStream(header), "", folder, new UnpackBudget());
            })
        .hasMessageContaining("more than 64GiB");
  }
}
