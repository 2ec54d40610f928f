package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Outcome;
import aegis.e2e.fixture.Distribution;
import aegis.spi.Sandbox;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the published modules export, against {@code src/test/api}. A line of a baseline is a
 * promise: add lines, and never change or remove one.
 */
class ApiIT {
  private static final Path MODULE = Distribution.CHECKOUT.resolve("distribution/assembly");

  private static SortedSet<String> surface(String name) throws IOException, ClassNotFoundException {
    Distribution shipped = Distribution.shared();
    Path jar =
        name.equals("aegis.toolkit")
            ? shipped.jar("rung-toolkit")
            : shipped
                .home()
                .resolve("lib/" + name.replace('.', '-') + "-" + Distribution.VERSION + ".jar");
    ModuleReference module = ModuleFinder.of(jar).find(name).orElseThrow();
    List<String> packages =
        module.descriptor().exports().stream()
            .filter(export -> !export.isQualified())
            .map(ModuleDescriptor.Exports::source)
            .toList();
    SortedSet<String> lines = new TreeSet<>();
    try (ModuleReader reader = module.open()) {
      for (String file : reader.list().filter(entry -> entry.endsWith(".class")).toList()) {
        String type = file.replaceFirst("\\.class$", "").replace('/', '.');
        if (packages.contains(type.replaceFirst("\\.[^.]*$", ""))) {
          lines.addAll(ApiSignatures.of(Class.forName(type, false, ApiIT.class.getClassLoader())));
        }
      }
    }
    return lines;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "aegis.api",
        "aegis.host",
        "aegis.conformance",
        "aegis.workspace",
        "aegis.toolkit"
      })
  void aModuleKeepsItsPromisesAndMakesNoneByAccident(String name) throws Exception {
    SortedSet<String> now = surface(name);
    Path found = Files.write(MODULE.resolve("target/" + name + ".txt"), now);
    List<String> baseline = Files.readAllLines(MODULE.resolve("src/test/api/" + name + ".txt"));

    assertThat(baseline)
        .filteredOn(line -> !now.contains(line))
        .as("gone or changed, which breaks users")
        .isEmpty();
    assertThat(now)
        .filteredOn(line -> !baseline.contains(line))
        .as("new; to keep it for ever, copy %s over the baseline", found)
        .isEmpty();
  }

  @Test
  void aTypesLineChangesWithItsSubtypesAndWithWhatOthersMustImplement() {
    assertThat(ApiSignatures.of(Outcome.class))
        .anyMatch(line -> line.matches(".* permits .*Outcome.Completed.*Outcome.Severed.*"));
    assertThat(ApiSignatures.of(Sandbox.class))
        .anyMatch(line -> line.endsWith(" demands kill/0, start/1"));
  }
}
