package aegis.e2e;

import static aegis.e2e.fixture.Distribution.VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.MavenProjectCopy;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What a Maven user gets. */
class ArtifactsIT {
  private static Path jar(String artifact, String classifier) throws IOException {
    return MavenProjectCopy.modules()
        .get(artifact)
        .resolve("target/" + artifact + "-" + VERSION + classifier + ".jar");
  }

  private static List<String> entries(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream().map(JarEntry::getName).toList();
    }
  }

  private static List<String> inTheBom() throws IOException {
    return Pattern.compile("(?m)^ {8}<artifactId>(.*)</artifactId>")
        .matcher(Files.readString(MavenProjectCopy.modules().get("aegis-bom").resolve("pom.xml")))
        .results()
        .map(artifact -> artifact.group(1))
        .toList();
  }

  private static List<String> libraries() throws IOException {
    Map<String, Path> modules = MavenProjectCopy.modules();
    return modules.keySet().stream()
        .filter(
            name -> !modules.get(name).startsWith(Distribution.CHECKOUT.resolve("distribution")))
        .filter(name -> Files.exists(modules.get(name).resolve("src/main")))
        .toList();
  }

  @Test
  void theBomListsEveryLibraryOfThisRelease() throws IOException {
    Map<String, Path> modules = MavenProjectCopy.modules();

    assertThat(inTheBom()).containsAll(libraries()).isSubsetOf(modules.keySet());
    assertThat(modules.get("aegis-bom").resolve("pom.xml"))
        .content()
        .contains("<version>" + VERSION + "</version>");
  }

  @Test
  void aJarOffersTheSameServicesOnTheClassPathAsOnTheModulePath() throws IOException {
    for (String artifact : libraries()) {
      Path jar = jar(artifact, "");
      ModuleDescriptor module = ModuleFinder.of(jar).findAll().iterator().next().descriptor();
      try (FileSystem files = FileSystems.newFileSystem(jar)) {
        for (ModuleDescriptor.Provides service : module.provides()) {
          assertThat(Files.readAllLines(files.getPath("META-INF/services", service.service())))
              .as(artifact)
              .isEqualTo(service.providers());
        }
      }
    }
  }

  @Test
  void eachLibraryHasItsSourcesAndEachPublicOneItsJavadoc() throws IOException {
    Live.require(Files.exists(jar("aegis-api", "-sources")), "the build was run without -Prelease");

    for (String artifact : libraries()) {
      assertThat(entries(jar(artifact, "-sources"))).contains("module-info.java");
    }
    assertThat(entries(jar("aegis-api", "-javadoc")))
        .anyMatch(page -> page.endsWith("/Capability.html"))
        .noneMatch(page -> page.contains("/mint/"));
    assertThat(entries(jar("aegis-host", "-javadoc")))
        .anyMatch(page -> page.endsWith("/Aegis.html"))
        .noneMatch(page -> page.contains("/admission/"));
    assertThat(entries(jar("aegis-conformance", "-javadoc")))
        .anyMatch(page -> page.endsWith("/Conformance.html"));
  }
}
