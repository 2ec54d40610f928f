package aegis.rung.firecracker;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.NotEmpty;

class FirecrackerVersionTest {
  @Property(seed = "1")
  void aVersionIsReadBackFromTheOutputAndFromTheFileName(
      @ForAll @IntRange(max = 999_999) int major,
      @ForAll @IntRange(max = 999_999) int minor,
      @ForAll @IntRange(max = 999_999) int patch) {
    FirecrackerVersion version = new FirecrackerVersion(major, minor, patch);
    assertThat(FirecrackerVersion.ofOutput("Firecracker v" + version + "\n\nexiting"))
        .contains(version);
    assertThat(FirecrackerVersion.ofOutput("Jailer v" + version + "-dev")).contains(version);
    assertThat(FirecrackerVersion.ofFileName(version.fileName("firecracker"))).contains(version);
  }

  @Property(seed = "1")
  void aFileNameWithAnythingAddedIsNotThatOfARelease(@ForAll @NotEmpty String added) {
    String name = "firecracker-v1.16.1-x86_64";
    assertThat(FirecrackerVersion.ofFileName(name + added)).isEmpty();
    assertThat(FirecrackerVersion.ofFileName(added + name)).isEmpty();
  }
}
