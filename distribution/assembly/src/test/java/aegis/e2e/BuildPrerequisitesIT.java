package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * What {@code ./aegis} and {@code build-c.sh} say when a part of the C toolchain is missing. They
 * build one small program here, with a script in Maven's place.
 */
class BuildPrerequisitesIT {
  private static final String CROSS_COMPILER = "aarch64-linux-gnu-gcc";
  private static final String CROSS_PACKAGES = "gcc-aarch64-linux-gnu libc6-dev-arm64-cross";

  private static final String MAVEN =
      """
      sh plugins/build-c.sh src/main/c target/probe -static || exit 1
      mkdir -p distribution/target/aegis/bin
      ln -sf /bin/true distribution/target/aegis/bin/aegis
      touch distribution/target/aegis-0.tar.gz
      echo '[INFO] BUILD SUCCESS'
      """;

  private static final String COMPILER_WITHOUT_STATIC_LIBC =
      """
      [ "$1" != -print-file-name=libc.a ] || exec echo libc.a
      echo 'ld: cannot find -lc' >&2
      exit 1
      """;

  private UserWorkspace here;

  @BeforeEach
  void makeACheckoutWithNoCrossCompiler() throws IOException {
    assumeTrue(System.getProperty("os.arch").equals("amd64"), "aarch64 is native here");
    here = UserWorkspace.of(User.BUILDER);
    here.shell(
            """
            mkdir bin plugins && cp "$0/aegis" . && cp "$0/plugins/build-c.sh" plugins
            ln -s /usr/bin/* bin && rm -f bin/aarch64-*
            """)
        .with(Distribution.CHECKOUT.toString())
        .succeed();
    here.write("src/main/c/main.c", "int main(void) { return 0; }");
    install("mvn", MAVEN);
  }

  private void install(String program, String script) throws IOException {
    Files.deleteIfExists(here.path("bin/" + program));
    Path file = here.write("bin/" + program, "#!/bin/sh\n" + script);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  private CommandResult aegis() throws IOException {
    return here.command("./aegis").env("PATH", here.path("bin")).run();
  }

  @Test
  void whatIsLeftOutIsNamedAndIsBuiltOnceItsCompilerIsInstalled() throws IOException {
    assertThat(aegis().assertStatus(0).stderr())
        .contains("left out", "probe-aarch64", CROSS_PACKAGES);
    assertThat(here.path("target/probe-x86_64")).isExecutable();
    aegis().assertPrinted("");

    install(CROSS_COMPILER, "exec %s \"$@\"".formatted(Live.program(CROSS_COMPILER)));
    assertThat(aegis().assertStatus(0).stderr()).contains("building").doesNotContain("left out");
    assertThat(here.path("target/probe-aarch64")).isExecutable();
    aegis().assertPrinted("");
  }

  @Test
  void aCrossCompilerWithNoCLibraryDoesNotFailTheBuild() throws IOException {
    install(CROSS_COMPILER, COMPILER_WITHOUT_STATIC_LIBC);
    assertThat(aegis().assertStatus(0).stderr()).contains("probe-aarch64", CROSS_PACKAGES);
    aegis().assertPrinted("");
  }

  @Test
  void aMissingStaticCLibraryIsNamedWithItsPackage() throws IOException {
    install("gcc", COMPILER_WITHOUT_STATIC_LIBC);
    aegis().assertComplained(125, "cannot be linked statically", "dnf install glibc-static");
  }

  @Test
  void anErrorInTheSourceIsNotBlamedOnTheLibrary() throws IOException {
    here.write("src/main/c/main.c", "int main(void) {");
    CommandResult result = aegis();
    result.assertComplained(125, "main.c", "the build failed");
    assertThat(result.stderr()).doesNotContain("glibc-static");
  }
}
