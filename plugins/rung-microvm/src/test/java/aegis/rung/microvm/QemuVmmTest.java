package aegis.rung.microvm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.vm.GuestSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks QEMU's command line. No test here starts QEMU. */
class QemuVmmTest {
  private static final GuestSize SIZE = new GuestSize(392, 2);

  /** Has no options, and finds programs in the cache folder. */
  private record Context(Path cache) implements RungContext {
    @Override
    public Optional<String> option(String key) {
      return Optional.empty();
    }

    @Override
    public Optional<Path> findProgram(String name) {
      return Optional.of(cache.resolve(name)).filter(Files::exists);
    }
  }

  @TempDir Path folder;
  private Path program;

  @BeforeEach
  void createProgram() throws IOException {
    program = Files.createFile(folder.resolve("qemu-system-x86_64")).toRealPath();
  }

  private QemuVmm find(boolean kvm) throws RungException {
    return QemuVmm.find(new Context(folder), kvm);
  }

  /** Returns the argument after each use of a flag. */
  private static List<String> valuesOf(String flag, List<String> command) {
    return IntStream.range(1, command.size())
        .filter(i -> command.get(i - 1).equals(flag))
        .mapToObj(command::get)
        .toList();
  }

  @Test
  void eachRungNamesOneAcceleratorSoKvmNeverFallsBackToEmulation() throws RungException {
    assertThat(valuesOf("-accel", find(true).bootCommand(SIZE))).containsExactly("kvm");
    assertThat(valuesOf("-accel", find(false).bootCommand(SIZE)))
        .singleElement()
        .asString()
        .startsWith("tcg,");
  }

  @Test
  void onlyAnEmulatedGuestIsToldTheRateOfItsClock() throws RungException {
    assertThat(valuesOf("-append", find(false).bootCommand(SIZE)))
        .singleElement()
        .asString()
        .containsPattern(" tsc_early_khz=[1-9]");
    assertThat(valuesOf("-append", find(true).bootCommand(SIZE)))
        .singleElement()
        .asString()
        .doesNotContain("tsc_early_khz");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aGuestHasItsSizeAndTwoPortsButNoDiskOrNetwork(boolean kvm) throws RungException {
    List<String> command = find(kvm).bootCommand(SIZE);
    assertThat(command)
        .startsWith(program.toString())
        .contains("-nodefaults", "-no-user-config")
        .containsSequence("-m", "392M", "-smp", "2")
        .doesNotContain("-drive", "-blockdev", "-netdev", "-nic", "-virtfs");
    assertThat(valuesOf("-device", command))
        .containsExactly(
            "virtio-serial-device,max_ports=3",
            "virtserialport,chardev=link_1,nr=1",
            "virtserialport,chardev=link_2,nr=2");
  }

  @Test
  void aRestoredGuestHasTheSameHardwareAndNoQmpSocket() throws RungException {
    List<String> boot = find(true).bootCommand(SIZE);
    List<String> restore = find(true).restoreCommand(SIZE, true);
    assertThat(boot).contains("-qmp");
    assertThat(restore).doesNotContain("-qmp");
    assertThat(restore.subList(0, restore.indexOf("-incoming")))
        .isEqualTo(boot.subList(0, boot.indexOf("-kernel")));
  }

  @ParameterizedTest
  @CsvSource({"7, fd:3", "8, fd:3", "9, file:/state", "11, file:/state"})
  void aSnapshotIsLoadedInTheWayThatItsQemuSupports(String major, String uri) throws Exception {
    Files.writeString(folder.resolve("qemu-major-version"), major);
    assertThat(find(true).restoreCommand(SIZE, QemuVmm.takesFileUri(folder)))
        .endsWith("-incoming", uri);
  }

  @Test
  void aDamagedVersionFileIsReported() throws IOException {
    Files.writeString(folder.resolve("qemu-major-version"), "nine");
    assertThatThrownBy(() -> QemuVmm.takesFileUri(folder))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("damaged");
  }

  @Test
  void aMissingQemuIsReportedWithItsPackage() throws IOException {
    Files.delete(program);
    assertThatThrownBy(() -> find(true))
        .hasMessageContaining("qemu-system-x86_64")
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).contains("qemu-system-x86"));
  }
}
