package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class GuestKernelTest {
  @TempDir Path root;

  private Path unpack(String place, String version) throws IOException {
    Files.createFile(Files.createDirectories(root.resolve("boot")).resolve("vmlinuz-" + version));
    Path modules = Files.createDirectories(root.resolve(place).resolve(version));
    Files.writeString(modules.resolve("modules.order"), "a.ko\nb-c.ko\nd.ko\n");
    Files.writeString(modules.resolve("modules.builtin"), "kernel/built-in.ko\n");
    return modules;
  }

  private static byte[] needing(String names) {
    return ("\0depends=" + names + "\0").getBytes(UTF_8);
  }

  @Test
  void theNewestKernelIsTaken() throws Exception {
    unpack("lib/modules", "6.1.0-9-amd64");
    Path newest = unpack("usr/lib/modules", "6.1.0-10-amd64");
    assertThat(GuestKernel.in(root).modules()).isEqualTo(newest);
  }

  @Test
  void aFolderWithNoKernelSaysHowToGetOne() {
    assertThatThrownBy(() -> GuestKernel.in(root))
        .hasMessageContaining(root.toString())
        .isInstanceOfSatisfying(
            RungException.class,
            e -> assertThat(e.fix()).contains("dpkg -x", "AEGIS_GUEST_KERNEL"));
  }

  @ParameterizedTest
  @CsvSource({
    "boot/vmlinuz-7.0, lib/modules",
    "boot/vmlinuz-7.0, usr/lib/modules",
    "lib/modules/7.0/vmlinuz, lib/modules",
    "usr/lib/modules/7.0/vmlinuz, usr/lib/modules",
    "usr/lib/modules/7.0/vmlinuz, lib/modules"
  })
  void theImageAndTheModulesAreFoundInEachLayout(String image, String place) throws Exception {
    Path modules = unpack(place, "7.0");
    Files.createDirectories(root.resolve(image).getParent());
    Files.move(root.resolve("boot/vmlinuz-7.0"), root.resolve(image));
    assertThat(GuestKernel.in(root)).isEqualTo(new GuestKernel(root.resolve(image), modules));
  }

  @Test
  void anImageWhoseModulesWereNotUnpackedIsNamed() throws IOException {
    Path image = Files.createDirectories(root.resolve("boot")).resolve("vmlinuz-6.8.0-31-generic");
    Files.createFile(image);
    assertThatThrownBy(() -> GuestKernel.in(root))
        .hasMessageContainingAll(image + " has no modules", "a package of their own")
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).contains(GuestKernel.RECIPE));
  }

  @ParameterizedTest
  @EnumSource(Vmm.Transport.class)
  void aKernelWithoutVirtioMmioIsRefusedWithTheCause(Vmm.Transport transport) throws Exception {
    Path folder = unpack("lib/modules", "5.14.0-503.el9.x86_64");
    Files.writeString(folder.resolve("modules.builtin"), "kernel/drivers/virtio/virtio_pci.ko\n");
    KernelModules modules = new KernelModules(GuestKernel.in(root).modules());
    assertThatThrownBy(() -> modules.inLoadingOrder(transport.modules()))
        .hasMessageContainingAll("el9.x86_64 cannot be a guest", "virtio_mmio", "RHEL")
        .isInstanceOfSatisfying(
            RungException.class,
            e -> assertThat(e.fix()).contains("Debian or Ubuntu", "AEGIS_GUEST_KERNEL"));
  }

  @Test
  void modulesAreUnpackedAndComeAfterWhatTheyNeed() throws Exception {
    Path folder = unpack("lib/modules", "6.12.0");
    Files.write(folder.resolve("a.ko.xz"), BzImageTest.Packing.XZ.pack(needing("b-c,built_in")));
    Files.write(folder.resolve("b-c.ko.zst"), BzImageTest.Packing.ZSTD.pack(needing("")));
    KernelModules modules = new KernelModules(folder);
    assertThat(modules.inLoadingOrder(List.of("a", "b_c")))
        .containsExactly(Map.entry("b_c", needing("")), Map.entry("a", needing("b-c,built_in")));
    assertThatThrownBy(() -> modules.inLoadingOrder(List.of("d")))
        .hasMessageContaining("lacks the module d");
  }
}
