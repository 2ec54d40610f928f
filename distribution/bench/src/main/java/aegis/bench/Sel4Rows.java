package aegis.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The seL4 rung, beside QEMU booting the same image with no jail and no tool. */
final class Sel4Rows {
  /** The rung's own machine, with its default memory. */
  private static final String HARDWARE =
      "-nodefaults -no-user-config -display none -accel tcg,tb-size=64 -cpu cortex-a53"
          + " -machine virt,virtualization=on,memory-backend=ram -m 3074M"
          + " -object memory-backend-ram,id=ram,size=3074M,reserve=off"
          + " -global virtio-mmio.force-legacy=false"
          + " -device virtio-serial-device,bus=virtio-mmio-bus.0,max_ports=2"
          + " -chardev stdio,id=host,signal=off -device virtserialport,nr=1,chardev=host -device";

  private Sel4Rows() {}

  static List<BenchmarkResult> call(BenchmarkContext stage, RatioTarget target)
      throws IOException, InterruptedException {
    Contender ours = new ConfinedTool(stage, "sel4", staticTrue(stage), 0).calls("sel4");
    List<String> qemu =
        new ArrayList<>(List.of(PeerLaunchers.find("qemu-system-aarch64", "qemu-system-arm")));
    qemu.addAll(List.of(HARDWARE.split(" ", -1)));
    qemu.add("loader,addr=0x70000000,cpu-num=0,force-raw=on,file=" + image(stage));
    return stage.race(ours, new Contender("a bare boot", () -> boot(stage, qemu)), target, 100);
  }

  private static Job staticTrue(BenchmarkContext stage) throws IOException, InterruptedException {
    Files.writeString(stage.folder().resolve("true.c"), "int main(void) { return 0; }\n");
    String compiler = PeerLaunchers.find("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu");
    List<String> build = List.of(compiler, "-static", "-o", "true", "true.c");
    PeerLaunchers.launching("gcc", stage, Job.TRUE, build).work().run();
    return Job.printing("true", "", stage.folder().resolve("true").toString());
  }

  /** The rung has built it by the time a tool is granted. */
  private static Path image(BenchmarkContext stage) throws IOException {
    try (Stream<Path> files = Files.list(stage.cache())) {
      return files
          .filter(file -> String.valueOf(file.getFileName()).matches("sel4-.*\\.img"))
          .findFirst()
          .orElseThrow(() -> new IOException("the rung left no image in its cache"));
    }
  }

  /** Ends at the supervisor's first byte, and does not wait for QEMU to go. */
  private static void boot(BenchmarkContext stage, List<String> qemu) throws IOException {
    Process machine = stage.program(qemu).start();
    try {
      if (machine.getInputStream().read() < 0) {
        throw stage.failure("seL4 did not boot");
      }
    } finally {
      machine.destroyForcibly();
    }
  }
}
