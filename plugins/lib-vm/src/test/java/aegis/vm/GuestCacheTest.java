package aegis.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GuestCacheTest {
  @TempDir Path cache;
  private int builds;

  private Path get(String key) throws RungException {
    return GuestCache.folder(
        new TestRungContext(cache),
        "image",
        () -> key,
        folder -> Files.writeString(folder.resolve("kernel"), "build " + ++builds));
  }

  @Test
  void aFolderIsBuiltOnceForEachContent() throws RungException {
    assertThat(get("one")).isEqualTo(get("one")).isNotEqualTo(get("two"));
    assertThat(builds).isEqualTo(2);
  }

  @Test
  void aFolderThatWasCutOffIsBuiltAgain() throws Exception {
    Path kernel = get("one").resolve("kernel");
    Files.delete(kernel);
    Files.writeString(kernel, "bui");
    assertThat(get("one").resolve("kernel")).hasContent("build 2");
  }

  @Test
  void aBuildThatFailsLeavesNothing() {
    GuestCache.FolderBuilder failing =
        folder -> {
          Files.writeString(folder.resolve("kernel"), "half");
          throw new IOException("No space left on device");
        };
    assertThatThrownBy(
            () -> GuestCache.folder(new TestRungContext(cache), "image", () -> "one", failing))
        .isInstanceOf(RungException.class)
        .hasMessageContaining("No space left");
    assertThat(cache).isEmptyDirectory();
  }

  @Test
  void whenAnotherHostFinishesFirstItsFolderIsKept() throws RungException {
    // The lock is reentrant, so the inner build runs as another process's build would.
    Path folder =
        GuestCache.folder(
            new TestRungContext(cache),
            "image",
            () -> "one",
            partial -> {
              Files.writeString(partial.resolve("kernel"), "the slower build");
              get("one");
            });
    assertThat(folder.resolve("kernel")).hasContent("build 1");
    assertThat(cache.toFile().listFiles()).containsExactly(folder.toFile());
  }

  @Test
  void aFolderUnusedForLongIsRemovedAtTheNextBuild() throws Exception {
    Path recent = get("recent");
    Path old = Files.setLastModifiedTime(get("old"), FileTime.fromMillis(0));
    get("new");
    assertThat(old).doesNotExist();
    assertThat(recent).exists();
  }
}
