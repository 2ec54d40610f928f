package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Restriction;
import aegis.host.config.ConfigException;
import aegis.spi.Feature;
import aegis.spi.FileGrant;
import aegis.spi.Rung;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImageTest extends HostFixture {
  private static final String SYSTEM_PATH =
      "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

  @ParameterizedTest
  @ValueSource(strings = {"only-in-the-image", "/opt/only/in/the/image", "sh", "/bin/sh"})
  void aNameOrAbsolutePathIsLeftToTheImage(String program) {
    SandboxSpec spec = specOf(grant(tool(program).image("debian:12")));

    assertThat(spec.image()).contains("debian:12");
    assertThat(spec.files()).isEmpty();
    assertThat(spec.links()).isEmpty();
    assertThat(rung.lastLaunch().command()).containsExactly(program);
    assertThat(rung.lastLaunch().environment()).containsEntry("PATH", SYSTEM_PATH);
  }

  @Test
  void aRelativePathIsTheHostsFileAndItsInterpreterIsTheImages() throws IOException {
    Path script = script("x.sh", "#!/opt/only/in/the/image\n");

    assertThat(specOf(grant(tool("./x.sh").image("debian"))).files())
        .containsExactly(FileGrant.read(script.toString(), false));
    assertThat(refusal(tool("./y.sh").image("debian"))).contains("./y.sh does not exist");
  }

  @Test
  void grantsAndAGrantedPathHoldInAnImageAndInItsDelegates() throws IOException {
    Capability tool = grant(tool("true").image("debian").read(folder("in")).env("PATH", "/app"));

    SandboxSpec spec = specOf(tool.delegate(Restriction.none()).capability());

    assertThat(spec.image()).contains("debian");
    assertThat(granted(spec)).containsExactly("read work/in");
    assertThat(rung.lastLaunch().environment()).containsEntry("PATH", "/app");
  }

  @Test
  void aRungWithoutImagesIsRefusedOrPassedOver() {
    Rung plain = new UnconfinedRung("plain", Feature.IMAGES);

    assertThat(refusal(tool("true").image("debian").rung("plain"), plain))
        .isEqualTo("rung \"plain\" cannot run the tool in an image. Choose a rung that has images");
    assertThat(check(tool("true").image("debian").rung("plain", "unconfined"), plain).rung())
        .hasValueSatisfying(it -> assertThat(it.descriptor().name()).isEqualTo("unconfined"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "debian",
        "python:3.12-slim",
        "localhost/aegis-test:latest",
        "Registry.example:5000/a_b/c__d/e--f:V1.0_x",
        "[::1]:5000/tool",
        "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
        "a/b:1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
      })
  void aWellFormedReferenceIsKeptAsWritten(String reference) {
    assertThat(tool("true").image(reference).build().image()).contains(reference);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "--privileged",
        "-v/a",
        "Debian",
        "debian:",
        "debian 12",
        "debian\n",
        "/rootfs",
        "../x",
        "a//b",
        "docker://debian",
        "oci-archive:/x.tar",
        "debian@sha256:12",
        "a:-b"
      })
  void aMalformedReferenceIsRefused(String reference) {
    assertThatThrownBy(() -> tool("true").image(reference))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("cannot be an image's name");
  }
}
