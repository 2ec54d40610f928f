package aegis.rung.firecracker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the search for the programs, using scripts that only print a version. */
class FirecrackerProgramsTest {
  private record Context(Path cache, Map<String, String> options) implements RungContext {
    @Override
    public Optional<String> option(String key) {
      return Optional.ofNullable(options.get(key));
    }

    @Override
    public Optional<Path> findProgram(String name) {
      return Optional.of(cache.resolve(name))
          .filter(path -> path.startsWith(cache) && Files.isExecutable(path));
    }
  }

  private final Map<String, String> options = new HashMap<>();
  private Context context;
  private FirecrackerPrograms programs;

  @BeforeEach
  void searchIn(@TempDir Path folder) throws IOException {
    context = new Context(folder.toRealPath(), options);
    programs = new FirecrackerPrograms("/nonexistent::" + folder);
  }

  private Path program(String name, String output) throws IOException {
    Path file = Files.writeString(context.cache().resolve(name), "#!/bin/sh\necho " + output);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.25.2", "1.9.1", "1.16.0"})
  void anOlderReleaseIsRefusedUntilItIsReplaced(String version) throws Exception {
    program("firecracker", "Firecracker v" + version);
    assertThatThrownBy(() -> programs.firecracker(context))
        .hasMessageContainingAll(version, "too old")
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).contains("1.16.1 or later"));
    Path replaced = program("firecracker", "Firecracker v1.17.0-dev");
    assertThat(programs.firecracker(context)).isEqualTo(replaced);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.16.1", "1.100.0", "2.0.0"})
  void theMinimumReleaseAndLaterOnesAreAccepted(String version) throws Exception {
    Path program = program("firecracker", "Firecracker v" + version);
    assertThat(programs.firecracker(context)).isEqualTo(program);
  }

  @Test
  void anotherProgramOfThatNameIsRefused() throws IOException {
    program("firecracker", "fireworks 2.0.0");
    assertThatThrownBy(() -> programs.firecracker(context))
        .hasMessageContaining("names no release of Firecracker");
  }

  @Test
  void theNewestReleaseIsFoundByTheNamesOfItsArchiveWithItsOwnJailer() throws Exception {
    program("firecracker-v1.9.1-x86_64", "Firecracker v1.9.1");
    program("firecracker-v1.17.0-x86_64.debug", "Firecracker v1.17.0");
    program("firecracker-v1.17.0-aarch64", "Firecracker v1.17.0");
    program("jailer-v1.17.0-x86_64", "Jailer v1.17.0");
    program("jailer", "Jailer v1.9.1");
    Path firecracker = program("firecracker-v1.16.1-x86_64", "Firecracker v1.16.1");
    Path jailer = program("jailer-v1.16.1-x86_64", "Jailer v1.16.1");
    assertThat(programs.firecracker(context)).isEqualTo(firecracker);
    assertThat(programs.jailerOnPath(context)).contains(jailer);
  }

  @Test
  void thePlainNameComesBeforeAnArchivesAndTheOptionBeforeBoth() throws Exception {
    program("firecracker-v1.17.0-x86_64", "Firecracker v1.17.0");
    Path plain = program("firecracker", "Firecracker v1.16.1");
    Path named = program("mine", "Firecracker v1.16.2");
    assertThat(programs.firecracker(context)).isEqualTo(plain);
    options.put("firecracker", "mine");
    assertThat(programs.firecracker(context)).isEqualTo(named);
  }

  @Test
  void aMissingFirecrackerIsReportedWithWhereToGetIt() throws IOException {
    program("jailer", "Jailer v1.16.1");
    assertThat(programs.jailerOnPath(context)).isEmpty();
    assertThatThrownBy(() -> programs.firecracker(context))
        .hasMessage("firecracker is not on PATH")
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).contains(FirecrackerPrograms.RELEASES));
  }

  @Test
  void onlyTheJailerOfTheSameReleaseIsAccepted() throws Exception {
    Path firecracker = program("firecracker", "Firecracker v1.16.1");
    programs.requireSameVersion(program("jailer", "Jailer v1.16.1"), firecracker);
    Path other = program("other", "Jailer v1.15.0");
    assertThatThrownBy(() -> programs.requireSameVersion(other, firecracker))
        .hasMessageContainingAll("jailer of 1.15.0", "Firecracker is 1.16.1");
  }
}
