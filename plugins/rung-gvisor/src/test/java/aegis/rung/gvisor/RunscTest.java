package aegis.rung.gvisor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunscTest {
  private static Runsc runsc(String version) {
    return Runsc.of(Path.of("runsc"), "runsc version " + version + "\nspec: 1.2.0");
  }

  @Test
  void onlyAReleaseFromBeforeSystrapIsCalledSlow() {
    assertThat(runsc("0.0~20221219.0").slowness().orElseThrow())
        .contains("20221219", "the option \"runsc\"");
    assertThat(runsc("0.0~20240729.0").slowness()).isEmpty();
    assertThat(runsc("VERSION_MISSING").slowness()).isEmpty();
  }

  @Test
  void theListOfFlagsTellsWhetherThereIsDirectFs(@TempDir Path folder) throws Exception {
    assertThat(listing(folder.resolve("new"), "-debug -directfs").hasDirectFs()).isTrue();
    assertThat(listing(folder.resolve("old"), "-debug").hasDirectFs()).isFalse();
  }

  private static Runsc listing(Path program, String flags) throws IOException {
    Files.writeString(program, "#!/bin/sh\n[ $1 = flags ] && echo " + flags + " >&2\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    return Runsc.of(program, "");
  }

  @Test
  void onlyAReleaseFromBefore2025GetsTheLibrary() {
    assertThat(runsc("0.0~20240729.0").needsCompatibilityLibrary()).isTrue();
    assertThat(runsc("release-20250127.0").needsCompatibilityLibrary()).isFalse();
    assertThat(runsc("VERSION_MISSING").needsCompatibilityLibrary()).isFalse();
  }
}
