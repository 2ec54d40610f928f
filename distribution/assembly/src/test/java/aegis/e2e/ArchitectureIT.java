package aegis.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.spi.Rung;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The arrows between the shipped jars point one way: distribution → host → api ← plugins. */
class ArchitectureIT {
  private static final Path HOME = Distribution.CHECKOUT.resolve("distribution/target/aegis");
  private static final String[] API = {"aegis.api..", "aegis.spi.."};

  private static JavaClasses all;
  private static JavaClasses plugins;

  @BeforeAll
  static void readJars() throws IOException {
    all = read(jars("lib", "plugins"));
    plugins = read(jars("plugins"));
  }

  private static List<Path> jars(String... folders) throws IOException {
    List<Path> jars = new ArrayList<>();
    for (String folder : folders) {
      try (DirectoryStream<Path> found =
          Files.newDirectoryStream(HOME.resolve(folder), "aegis-*.jar")) {
        found.forEach(jars::add);
      }
    }
    return jars;
  }

  private static JavaClasses read(List<Path> jars) {
    return new ClassFileImporter()
        .importLocations(
            jars.stream()
                .map(jar -> Location.of(URI.create("jar:" + jar.toUri() + "!/")))
                .toList());
  }

  @Test
  void theApiDependsOnTheJdkAlone() {
    classes()
        .that()
        .resideInAnyPackage(API)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("aegis.api..", "aegis.spi..", "java..", "org.jspecify..")
        .check(all);
  }

  @Test
  void onlyPluginsDependOnPlugins() {
    DescribedPredicate<JavaClass> inPlugin =
        DescribedPredicate.describe("are in a plugin", type -> plugins.contain(type.getName()));
    classes().that(inPlugin).should().onlyHaveDependentClassesThat(inPlugin).check(all);
  }

  @Test
  void theHostKnowsNoRungAndNothingAboveIt() {
    noClasses()
        .that()
        .resideInAPackage("aegis.host..")
        .should()
        .implement(Rung.class)
        .orShould()
        .dependOnClassesThat()
        .resideInAnyPackage("aegis.cli..", "aegis.conformance..", "aegis.workspace..")
        .check(all);
  }

  @Test
  void pluginsSeeNothingOfTheHostOrOfPf4j() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.pf4j..", "aegis.host..", "aegis.api.mint..", "aegis.cli..", "aegis.conformance..")
        .check(plugins);
  }

  @Test
  void nativeCallsStayInTheLinuxLibrary() {
    noClasses()
        .that()
        .resideOutsideOfPackage("aegis.linux..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.sun.jna..")
        .check(all);
  }

  @Test
  void packagesFormNoCycle() {
    // A sealed interface must name the class that implements it, so aegis.api and its mint are one.
    slices()
        .matching("aegis.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(
            JavaClass.Predicates.resideInAPackage("aegis.api"),
            JavaClass.Predicates.resideInAPackage("aegis.api.mint"))
        .check(all);
  }

  @Test
  void everyJarOfOursIsANamedModule() throws IOException {
    List<Path> jars = jars("lib", "plugins");
    assertThat(ModuleFinder.of(jars.toArray(Path[]::new)).findAll())
        .hasSameSizeAs(jars)
        .noneMatch(module -> module.descriptor().isAutomatic());
  }
}
