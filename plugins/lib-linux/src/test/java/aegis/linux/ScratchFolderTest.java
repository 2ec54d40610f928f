package aegis.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScratchFolderTest {
  @TempDir Path cache;

  @Test
  void closingRemovesWhatAToolLockedAndFollowsNoLink(@TempDir Path outside) throws IOException {
    Path kept = Files.writeString(outside.resolve("kept"), "text");
    try (ScratchFolder scratch = ScratchFolder.in(cache)) {
      Path inner = Files.createDirectories(scratch.path().resolve("a/b/c"));
      Files.createSymbolicLink(inner.resolve("link"), outside);
      Files.setPosixFilePermissions(inner, Set.of());
    }
    assertThat(cache).isEmptyDirectory();
    assertThat(kept).hasContent("text");
  }

  @Test
  void aSweepTakesOnlyWhatADeadHostLeft() throws IOException {
    Path living = ScratchFolder.in(cache).path();
    String[] parts = living.getFileName().toString().split("-", -1);
    // The same pid with another start is a later process.
    parts[2] += "1";
    Files.createDirectory(cache.resolve(String.join("-", parts)));
    parts[3] += "1";
    Path inAnotherContainer = Files.createDirectory(cache.resolve(String.join("-", parts)));
    ScratchFolder.sweep(cache);
    assertThat(cache.toFile().listFiles())
        .containsExactlyInAnyOrder(living.toFile(), inAnotherContainer.toFile());
  }
}
