package aegis.rung.sel4;

import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The SDK and the programs that this rung needs on the host. */
record Sel4Toolchain(MicrokitSdk sdk, Path qemu, Path compiler) {
  static final String SDK = "sdk";
  static final String QEMU = "qemu";
  static final String COMPILER = "compiler";

  private interface Search<T> {
    T run() throws RungException;
  }

  /** Finds all three, or throws one exception that names each missing one and how to install it. */
  static Sel4Toolchain find(RungContext context) throws RungException {
    List<RungException> missing = new ArrayList<>();
    Optional<MicrokitSdk> sdk = tryFind(missing, () -> MicrokitSdk.find(context.option(SDK)));
    Optional<Path> qemu =
        tryFind(
            missing,
            () -> RungPrograms.find(context, QEMU, "qemu-system-arm", "qemu-system-aarch64"));
    Optional<Path> compiler =
        tryFind(
            missing,
            () ->
                RungPrograms.find(
                    context,
                    COMPILER,
                    "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
                    "aarch64-linux-gnu-gcc",
                    "aarch64-none-elf-gcc"));
    if (!missing.isEmpty()) {
      throw new RungException(
          missing.stream().map(RungException::reason).collect(Collectors.joining("; ")),
          missing.stream().map(RungException::fix).collect(Collectors.joining(". ")));
    }
    return new Sel4Toolchain(sdk.orElseThrow(), qemu.orElseThrow(), compiler.orElseThrow());
  }

  private static <T> Optional<T> tryFind(List<RungException> missing, Search<T> search) {
    try {
      return Optional.of(search.run());
    } catch (RungException e) {
      missing.add(e);
      return Optional.empty();
    }
  }
}
