package aegis.rung.sel4;

import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** What the operator must have for this rung. */
record Sel4Toolchain(MicrokitSdk sdk, Path qemu, Path compiler) {
  static final String SDK = "sdk";
  static final String QEMU = "qemu";
  static final String COMPILER = "compiler";

  private interface Search<T> {
    T run() throws RungException;
  }

  /** Throws one exception that names all that is missing, and how to get each. */
  static Sel4Toolchain find(RungContext context) throws RungException {
    List<RungException> missing = new ArrayList<>();
    Optional<MicrokitSdk> sdk = noting(missing, () -> MicrokitSdk.find(context.option(SDK)));
    Optional<Path> qemu =
        noting(
            missing,
            () -> RungPrograms.find(context, QEMU, "qemu-system-arm", "qemu-system-aarch64"));
    Optional<Path> compiler =
        noting(
            missing,
            () ->
                RungPrograms.find(
                    context,
                    COMPILER,
                    "gcc-aarch64-linux-gnu",
                    "aarch64-linux-gnu-gcc",
                    "aarch64-none-elf-gcc"));
    if (!missing.isEmpty()) {
      throw new RungException(
          missing.stream().map(RungException::reason).collect(Collectors.joining("; ")),
          missing.stream().map(RungException::fix).collect(Collectors.joining(". ")));
    }
    return new Sel4Toolchain(sdk.orElseThrow(), qemu.orElseThrow(), compiler.orElseThrow());
  }

  private static <T> Optional<T> noting(List<RungException> missing, Search<T> search) {
    try {
      return Optional.of(search.run());
    } catch (RungException e) {
      missing.add(e);
      return Optional.empty();
    }
  }
}
