package aegis.workspace.staging;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.workspace.files.FileHelper;
import aegis.workspace.files.NativePrograms;
import aegis.workspace.files.RawPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BaselineTest {
  @Test
  void aChangeJustAfterTheStartCountsAndOneJustBeforeDoesNot(@TempDir Path temporary)
      throws IOException {
    Path root = temporary.toRealPath();
    try (FileHelper files = new NativePrograms(root).startFileHelper()) {
      for (int round = 0; round < 50; round++) {
        Baseline baseline = Baseline.empty(root.resolve("baseline.json"));
        RawPath before = RawPath.of(Files.createFile(root.resolve("before" + round)));
        baseline.startNow();
        RawPath after = RawPath.of(Files.createFile(root.resolve("after" + round)));

        assertThat(baseline.isChanged("before", files.stat(before).orElseThrow())).isFalse();
        assertThat(baseline.isChanged("after", files.stat(after).orElseThrow())).isTrue();
      }
    }
  }
}
