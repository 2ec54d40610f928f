package aegis.rung.sel4;

import aegis.init.Programs;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** What the operator must have for this rung. */
record Toolchain(Sdk sdk, Path qemu, Path compiler) {
  static final String SDK = "sdk";
  static final String QEMU = "qemu";
  static final String COMPILER = "compiler";

  private interface Search<T> {
    T run() throws RungException;
  }

  /** Throws one exception that names all that is missing, and how to get each. */
  static Toolchain find(RungContext context) throws RungException {
    List<RungException> missing = new ArrayList<>();
    Optional<Sdk> sdk = noting(missing, () -> Sdk.find(context.option(SDK)));
    Optional<Path> qemu =
        noting(
            missing, () -> Programs.find(context, QEMU, "qemu-system-arm", "qemu-system-aarch64"));
    Optional<Path> compiler =
        noting(
            missing,
            () ->
                Programs.find(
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
    return new Toolchain(sdk.orElseThrow(), qemu.orElseThrow(), compiler.orElseThrow());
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
