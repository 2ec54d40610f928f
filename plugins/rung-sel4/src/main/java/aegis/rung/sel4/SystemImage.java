package aegis.rung.sel4;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.init.RungPrograms;
import aegis.linux.ContentDigest;
import aegis.linux.ScratchFolder;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The boot image that runs every tool. It contains the GPL-licensed seL4 kernel, so it is built on
 * the host instead of being shipped.
 */
final class SystemImage {
  private static final String SYSTEM = "aegis.system";
  private static final String TOOL = "tool.c";
  private static final List<String> SUPERVISOR =
      splitOnSpaces(
          "main.c virtio.c string.c trap.c loader.c stack.c memory.c heap.c syscalls.c forward.c"
              + " signals.c identity.c unsupported.c clock.c host.c");
  private static final List<String> FLAGS =
      splitOnSpaces(
          "-std=gnu11 -O2 -mcpu=cortex-a53 -mgeneral-regs-only -ffreestanding -fno-pie"
              + " -fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables"
              + " -fno-tree-loop-distribute-patterns -nostdlib -static -no-pie"
              + " -Wl,--build-id=none");

  /** By default Microkit links both domains at the addresses that Linux programs use. */
  private static final Map<String, String> TEXT_ADDRESSES =
      Map.of("supervisor.elf", "0x7d00000000", "tool.elf", "0x7e00000000");

  private static final String FIX =
      "Check that the SDK is whole and for this kind of host. Aegis is tested with Microkit 2.0.1"
          + " and 2.3.0";
  private static final Map<String, byte[]> SOURCES = sources();

  private SystemImage() {}

  /** Returns the image in the cache, and builds it first if need be. */
  static synchronized Path of(Sel4Toolchain tools, RungContext context) throws RungException {
    Path image =
        context.cache().resolve("sel4-" + tools.sdk().version() + "-" + key(tools.sdk()) + ".img");
    if (!Files.exists(image)) {
      context.progress("building the seL4 image, once");
      try (ScratchFolder scratch = ScratchFolder.in(context.cache())) {
        Files.move(build(tools, scratch.path()), image, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException e) {
        throw new RungException(
            "the image cannot be built in " + context.cache() + " (" + e + ")",
            "Set AEGIS_STATE to a folder with free space",
            e);
      }
    }
    return image;
  }

  private static String key(MicrokitSdk sdk) {
    StringBuilder inputs = new StringBuilder().append(FLAGS).append(new TreeMap<>(TEXT_ADDRESSES));
    for (Path file : sdk.requiredFiles()) {
      inputs.append(List.of(file, file.toFile().length(), file.toFile().lastModified()));
    }
    inputs.append(ContentDigest.of(SOURCES.values().toArray(byte[][]::new)));
    return ContentDigest.of(inputs.toString().getBytes(UTF_8));
  }

  private static Path build(Sel4Toolchain tools, Path folder) throws IOException, RungException {
    for (Map.Entry<String, byte[]> source : SOURCES.entrySet()) {
      Files.write(folder.resolve(source.getKey()), source.getValue());
    }
    link(tools, folder, "supervisor.elf", SUPERVISOR);
    link(tools, folder, "tool.elf", List.of(TOOL));
    Path image = folder.resolve("image");
    run(
        tools.sdk().tool(),
        List.of(
            folder.resolve(SYSTEM),
            "--board",
            MicrokitSdk.BOARD,
            "--config",
            MicrokitSdk.CONFIGURATION),
        List.of("-o", image, "-r", folder.resolve("report"), "--search-path", folder));
    try (FileChannel written = FileChannel.open(image)) {
      written.force(true);
    }
    return image;
  }

  private static void link(Sel4Toolchain tools, Path folder, String output, List<String> sources)
      throws RungException {
    MicrokitSdk sdk = tools.sdk();
    run(
        tools.compiler(),
        FLAGS,
        List.of(
            "-I",
            sdk.board("include"),
            "-T",
            sdk.board("lib/microkit.ld"),
            "-o",
            folder.resolve(output)),
        List.of("-Wl,--section-start=.text=" + TEXT_ADDRESSES.get(output)),
        sources.stream().map(folder::resolve).toList(),
        List.of(sdk.board("lib/libmicrokit.a")));
  }

  private static void run(Path program, List<?>... arguments) throws RungException {
    RungPrograms.ask(
        program,
        FIX,
        Stream.of(arguments).flatMap(List::stream).map(String::valueOf).toArray(String[]::new));
  }

  private static Map<String, byte[]> sources() {
    Map<String, byte[]> sources = new TreeMap<>();
    for (String name :
        Stream.concat(SUPERVISOR.stream(), Stream.of("supervisor.h", TOOL, SYSTEM)).toList()) {
      try (InputStream in = requireNonNull(SystemImage.class.getResourceAsStream(name), name)) {
        sources.put(name, in.readAllBytes());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return sources;
  }

  static List<String> splitOnSpaces(String line) {
    return List.of(line.split(" ", -1));
  }
}
