package aegis.vm;

import aegis.linux.KernelFiles;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The properties of the host's processor and KVM device that a guest depends on. */
public final class HostHardware {
  public static final String KVM = "/dev/kvm";

  private static final String EMULATION_HINT =
      ". Or name the rung microvm-emulated, which is much slower";
  private static final HostHardware CURRENT = new HostHardware(firstProcessor(), Path.of(KVM));

  private final Map<String, String> processor = new HashMap<>();
  private final Path device;

  HostHardware(List<String> cpuinfo, Path device) {
    this.device = device;
    for (String line : cpuinfo) {
      String[] parts = line.split(":", 2);
      if (parts.length == 2) {
        processor.put(parts[0].strip(), parts[1].strip());
      }
    }
  }

  public static HostHardware current() {
    return CURRENT;
  }

  private static List<String> firstProcessor() {
    return KernelFiles.readOrEmpty(Path.of("/proc/cpuinfo"))
        .lines()
        .takeWhile(line -> !line.isEmpty())
        .toList();
  }

  private String field(String name) {
    return processor.getOrDefault(name, "");
  }

  /**
   * Throws if KVM is not usable. The device is opened only if the processor has the vmx or svm
   * flag.
   */
  public void requireKvm() throws RungException {
    if (Collections.disjoint(Arrays.asList(field("flags").split(" ", -1)), List.of("vmx", "svm"))) {
      throw new RungException(
          "the processor offers no hardware virtualisation (it has neither the vmx nor the svm"
              + " flag)",
          "Turn on VT-x or AMD-V in the firmware, or in a cloud, nested virtualisation"
              + EMULATION_HINT);
    }
    if (!Files.exists(device)) {
      throw new RungException(
          device + " is missing",
          "Load the module kvm_intel or kvm_amd, or in a container, pass --device "
              + device
              + EMULATION_HINT);
    }
    try {
      FileChannel.open(device, StandardOpenOption.READ, StandardOpenOption.WRITE).close();
    } catch (IOException e) {
      throw new RungException(
          "this user cannot open " + device,
          "Join its group (sudo usermod -aG kvm $USER), and log in again",
          e);
    }
  }

  /** Returns the rate of the time-stamp counter in kHz. Linux gives twice that as BogoMIPS. */
  public long tscKilohertz() throws RungException {
    try {
      return Math.round(Double.parseDouble(field("bogomips")) * 500);
    } catch (NumberFormatException e) {
      throw new RungException(
          "/proc/cpuinfo does not give the rate of the processor's clock", "", e);
    }
  }

  /**
   * Identifies the processor and the host kernel. A KVM snapshot is valid only while they stay the
   * same.
   */
  public String identity() {
    return String.join(
        " ",
        field("model name"),
        field("microcode"),
        field("flags"),
        System.getProperty("os.version"));
  }

  /** Returns a file's path, size and modification time, for use as a cache key. */
  public static String fileStamp(Path file) throws IOException {
    return file + " " + Files.size(file) + " " + Files.getLastModifiedTime(file).toMillis();
  }
}
