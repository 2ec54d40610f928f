package aegis.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostHardwareTest {
  @TempDir Path dev;

  private static HostHardware with(String flags, Path device) {
    return new HostHardware(List.of("flags\t\t: fpu " + flags, "bogomips\t: 5187.81"), device);
  }

  @Test
  void withoutTheFlagTheDeviceIsNeverOpened() {
    // Opening a folder for writing fails, and would give the other reason.
    assertThatThrownBy(with("svm_lock hypervisor", dev)::requireKvm)
        .hasMessageContaining("neither the vmx nor the svm flag");
    assertThatThrownBy(with("svm", dev)::requireKvm).hasMessageContaining("cannot open");
  }

  @Test
  void aMissingDeviceIsNamed() throws IOException {
    HostHardware hardware = with("vmx", dev.resolve("kvm"));
    assertThatThrownBy(hardware::requireKvm).hasMessageContaining("kvm is missing");
    Files.createFile(dev.resolve("kvm"));
    assertThatCode(hardware::requireKvm).doesNotThrowAnyException();
  }

  @Test
  void theCountersRateIsHalfTheBogomips() throws RungException {
    assertThat(with("", dev).tscKilohertz()).isEqualTo(2_593_905);
  }
}
