package aegis.init;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RootLayoutTest {
  private static Set<String> leftToRuntime(SandboxSpec.Builder spec) {
    return new RootLayout(spec.build()).leaveScratchToRuntime();
  }

  private static SandboxSpec.Builder granting(FileGrant... files) {
    return SandboxSpec.builder().files(List.of(files));
  }

  @Test
  void aRuntimeMountsThePrivateFoldersThatHoldOnlyItsOwnMounts() {
    SandboxSpec.Builder spec =
        granting(FileGrant.write("/tmp/out", true), FileGrant.read("/tmp/job/file", false))
            .links(Map.of("/dev/shm/job/link", "/usr"))
            .workingDirectory("/tmp/elsewhere");
    assertThat(leftToRuntime(spec))
        .containsExactlyInAnyOrder("/tmp", "/dev/shm", spec.build().home());
    assertThat(leftToRuntime(granting().workingDirectory("/tmp"))).contains("/tmp");
  }

  @Test
  void aFolderStaysTheHostsIfARuntimesMountWouldHideSomethingInIt() {
    for (SandboxSpec.Builder spec :
        List.of(
            granting(FileGrant.read("/tmp/file", false)),
            granting(FileGrant.system("/tmp/libraries", true)),
            granting(FileGrant.write("/tmp", true)),
            granting().links(Map.of("/tmp/link", "/usr")))) {
      assertThat(leftToRuntime(spec)).doesNotContain("/tmp").contains("/dev/shm");
    }
  }
}
