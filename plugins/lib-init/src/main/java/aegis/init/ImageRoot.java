package aegis.init;

import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;

/** The unpacked image beneath a sandbox's root. */
record ImageRoot(Path folder, boolean isWritable) {
  private static final int MAX_TEXT_BYTES = 32 << 10;

  static Optional<ImageRoot> of(SandboxSpec spec) {
    boolean isWritable =
        spec.volumes().stream().anyMatch(volume -> volume.kind() == Volume.Kind.IMAGE_ROOT);
    return spec.imageRoot().map(folder -> new ImageRoot(Path.of(folder), isWritable));
  }

  boolean has(String path) {
    return Files.exists(folder.resolve(path.substring(1)), LinkOption.NOFOLLOW_LINKS);
  }

  /**
   * Returns a small text file of the image, or else an empty string. It follows no link, since the
   * host would resolve that against its own root.
   */
  String text(String path) {
    Path file = folder.resolve(path.substring(1));
    try {
      return file.toRealPath().equals(file) && Files.size(file) <= MAX_TEXT_BYTES
          ? Files.readString(file).replace("\0", "")
          : "";
    } catch (IOException missingOrNotText) {
      return "";
    }
  }
}
