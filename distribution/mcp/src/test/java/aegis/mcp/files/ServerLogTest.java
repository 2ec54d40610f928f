package aegis.mcp.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerLogTest {
  @Test
  void theLogIsBoundedPrivateAndKeepsTheEnd(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("logs/a.log");
    ServerLog log = new ServerLog(file);

    for (int i = 0; i < 300; i++) {
      log.note("x".repeat(10_000));
    }
    log.note("last \u001b[2J words");

    assertThat(Files.size(file) + Files.size(folder.resolve("logs/a.log.1")))
        .isLessThanOrEqualTo(512 << 10);
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(log.summary()).endsWith("  | last \\u001b[2J words").hasSizeLessThan(4000);
  }
}
