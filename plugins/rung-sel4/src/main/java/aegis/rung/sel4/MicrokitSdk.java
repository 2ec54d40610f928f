package aegis.rung.sel4;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** An unpacked Microkit SDK. Only its release configuration is ever used. */
record MicrokitSdk(Path folder, String version) {
  static final String BOARD = "qemu_virt_aarch64";
  static final String CONFIGURATION = "release";

  private static final String VARIABLE = "MICROKIT_SDK";
  private static final String INSTALL_HINT =
      "Unpack the Microkit SDK (2.0.1 or later) from https://github.com/seL4/microkit/releases, and"
          + " set "
          + VARIABLE
          + " to the folder that holds its bin and board";

  /**
   * Finds the SDK named by the "sdk" option, or by the environment variable if the option is
   * absent.
   */
  static MicrokitSdk find(Optional<String> option) throws RungException {
    String name = option.orElseGet(() -> Objects.requireNonNullElse(System.getenv(VARIABLE), ""));
    if (name.isBlank()) {
      throw new RungException(
          option.isPresent() ? "the option \"sdk\" is empty" : VARIABLE + " is not set",
          INSTALL_HINT);
    }
    try {
      Path folder = Path.of(name).toRealPath();
      MicrokitSdk sdk =
          new MicrokitSdk(folder, Files.readString(folder.resolve("VERSION")).strip());
      if (!sdk.version.matches("([2-9]|\\d\\d+)\\.[\\w.+-]{1,40}")) {
        throw new RungException(name + "/VERSION does not name Microkit 2 or later", INSTALL_HINT);
      }
      for (Path file : sdk.requiredFiles()) {
        if (!Files.isReadable(file)) {
          throw new RungException(
              file + " is missing, or closed to this user",
              INSTALL_HINT + ". If another user unpacked it: chmod -R a+rX " + name);
        }
      }
      return sdk;
    } catch (IOException | InvalidPathException e) {
      throw new RungException(
          name + " is not a Microkit SDK that this user can read", INSTALL_HINT, e);
    }
  }

  Path tool() {
    return folder.resolve("bin/microkit");
  }

  /** Returns a path in the SDK's folder for the board, such as {@code include}. */
  Path board(String name) {
    return folder.resolve(Path.of("board", BOARD, CONFIGURATION, name));
  }

  /** Returns the SDK files that go into the image. If one changes, the image is built again. */
  List<Path> requiredFiles() {
    return List.of(
        tool(),
        board("elf/sel4.elf"),
        board("elf/monitor.elf"),
        board("elf/loader.elf"),
        board("lib/libmicrokit.a"));
  }
}
