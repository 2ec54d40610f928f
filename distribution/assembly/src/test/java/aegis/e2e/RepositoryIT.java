package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.MavenProjectCopy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the tarball carries for programmers. */
class RepositoryIT {
  private static Path file(String artifact, String ending) throws IOException {
    String version = Distribution.VERSION;
    return Distribution.shared()
        .home()
        .resolve(
            Path.of("repository/dev/aegis", artifact, version, artifact + "-" + version + ending));
  }

  private static void requireRelease() throws IOException {
    Path sources = MavenProjectCopy.modules().get("aegis-api").resolve("target");
    Live.require(
        Files.exists(sources.resolve(file("aegis-api", "-sources.jar").getFileName())),
        "the build was run without -Prelease");
  }

  @ParameterizedTest
  @CsvSource({
    "aegis-api, aegis.api/aegis/spi/Rung",
    "aegis-rung-toolkit, aegis.toolkit/aegis/toolkit/RungToolkit",
    "aegis-conformance, aegis.conformance/aegis/conformance/Conformance"
  })
  void aReleaseHasTheSourcesAndJavadocOfEachPublicLibrary(String artifact, String type)
      throws IOException {
    requireRelease();

    assertThat(file(artifact, "-sources.jar")).isNotEmptyFile();
    assertThat(file(artifact, "-javadoc.jar")).isNotEmptyFile();
    assertThat(Distribution.shared().home().resolve("javadoc/" + artifact + "/" + type + ".html"))
        .isNotEmptyFile();
  }

  @Test
  void aReleaseHasEveryArtifactOfTheBom() throws IOException {
    requireRelease();
    List<String> artifacts =
        Pattern.compile("(?m)^ {8}<artifactId>(.*)</artifactId>")
            .matcher(Files.readString(file("aegis-bom", ".pom")))
            .results()
            .map(artifact -> artifact.group(1))
            .toList();

    assertThat(artifacts).contains("aegis-rung-toolkit");
    for (String artifact : artifacts) {
      assertThat(file(artifact, ".pom")).isNotEmptyFile();
      assertThat(file(artifact, ".jar")).isNotEmptyFile();
    }
  }
}
