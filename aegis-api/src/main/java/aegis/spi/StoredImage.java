package aegis.spi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A container image that is unpacked in an {@link ImageStore}. Immutable. */
public interface StoredImage {
  /**
   * Returns the digest of the image's manifest, as {@code sha256:HEX}. For an image that came with
   * no manifest, it is that of its configuration, which engines call its ID.
   */
  String digest();

  /** Returns the full names that the image had when it was looked up. There may be none. */
  List<String> names();

  /** Returns the real path of the image's root folder. Its content is hostile: follow no link. */
  Path root();

  /** Returns the total size of the files in its layers, in bytes. */
  long size();

  /** Returns its {@code ENV}. */
  Map<String, String> environment();

  /** Returns its {@code ENTRYPOINT} and then its {@code CMD}. The list may be empty. */
  List<String> command();

  /** Returns its {@code ENTRYPOINT} alone. The list may be empty. */
  default List<String> entrypoint() {
    return List.of();
  }

  /** Returns its {@code WORKDIR}, as an absolute path with no link in it. */
  String workingDirectory();

  /**
   * Keeps the image from being removed until the result is run, the store is closed, or this
   * process ends.
   *
   * @throws IOException if it has been removed already
   */
  Runnable hold() throws IOException;

  /** Keeps the image from being removed for as long as this folder exists. */
  void keepFor(Path folder) throws IOException;
}
