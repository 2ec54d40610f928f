package aegis.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The seL4 rung, beside QEMU booting the same image with no jail and no tool. */
final class Sel4Rows {
  /** The QEMU options that the rung uses, with its default memory size. */
  private static final String HARDWARE =
      "-nodefaults -no-user-config -display none -accel tcg,tb-size=64 -cpu cortex-a53"
          + " -machine virt,virtualization=on,memory-backend=ram -m 3074M"
          + " -object memory-backend-ram,id=ram,size=3074M,reserve=off"
          + " -global virtio-mmio.force-legacy=false"
          + " -device virtio-serial-device,bus=virtio-mmio-bus.0,max_ports=2"
          + " -chardev stdio,id=host,signal=off -device virtserialport,nr=1,chardev=host -device";

  private Sel4Rows() {}

  static List<BenchmarkResult> call(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Contender ours = new BenchmarkTool(context, "sel4", staticTrue(context), 0).calls("sel4");
    List<String> qemu =
        new ArrayList<>(List.of(PeerLaunchers.find("qemu-system-aarch64", "qemu-system-arm")));
    qemu.addAll(List.of(HARDWARE.split(" ", -1)));
    qemu.add("loader,addr=0x70000000,cpu-num=0,force-raw=on,file=" + image(context));
    return context.compare(
        ours, new Contender("a bare boot", () -> boot(context, qemu)), target, 100);
  }

  private static Job staticTrue(BenchmarkContext context) throws IOException, InterruptedException {
    Files.writeString(context.folder().resolve("true.c"), "int main(void) { return 0; }\n");
    String compiler = PeerLaunchers.find("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu");
    List<String> build = List.of(compiler, "-static", "-o", "true", "true.c");
    PeerLaunchers.launching("gcc", context, Job.TRUE, build).work().run();
    return Job.printing("true", "", context.folder().resolve("true").toString());
  }

  /** The rung has built it by the time a tool is granted. */
  private static Path image(BenchmarkContext context) throws IOException {
    try (Stream<Path> files = Files.list(context.cache())) {
      return files
          .filter(file -> String.valueOf(file.getFileName()).matches("sel4-.*\\.img"))
          .findFirst()
          .orElseThrow(() -> new IOException("the rung left no image in its cache"));
    }
  }

  /** Ends at the supervisor's first byte, and does not wait for QEMU to exit. */
  private static void boot(BenchmarkContext context, List<String> qemu) throws IOException {
    Process machine = context.program(qemu).start();
    try {
      if (machine.getInputStream().read() < 0) {
        throw context.failure("seL4 did not boot");
      }
    } finally {
      machine.destroyForcibly();
    }
  }
}
