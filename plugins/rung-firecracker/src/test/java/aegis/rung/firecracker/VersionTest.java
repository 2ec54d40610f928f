package aegis.rung.firecracker;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.NotEmpty;

class VersionTest {
  @Property(seed = "1")
  void aVersionIsReadBackFromTheOutputAndFromTheFileName(
      @ForAll @IntRange(max = 999_999) int major,
      @ForAll @IntRange(max = 999_999) int minor,
      @ForAll @IntRange(max = 999_999) int patch) {
    Version version = new Version(major, minor, patch);
    assertThat(Version.ofOutput("Firecracker v" + version + "\n\nexiting")).contains(version);
    assertThat(Version.ofOutput("Jailer v" + version + "-dev")).contains(version);
    assertThat(Version.ofFileName(version.fileName("firecracker"))).contains(version);
  }

  @Property(seed = "1")
  void aFileNameWithAnythingAddedIsNotThatOfARelease(@ForAll @NotEmpty String added) {
    String name = "firecracker-v1.16.1-x86_64";
    assertThat(Version.ofFileName(name + added)).isEmpty();
    assertThat(Version.ofFileName(added + name)).isEmpty();
  }
}
