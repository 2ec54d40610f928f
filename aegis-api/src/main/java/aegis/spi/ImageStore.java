package aegis.spi;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The container images of one user. The plugin {@code aegis-images} implements it, and later
 * releases may add default methods. It is safe for use by several threads and processes. The
 * message of each {@link IOException} gives the operator the cause and the fix.
 */
public interface ImageStore extends AutoCloseable {
  /** The service that a plugin provides. */
  interface Provider {
    /** Returns the store in a private folder, which exists and may be empty. */
    ImageStore open(Path folder, Connector connector) throws IOException;
  }

  /** Makes the TCP connections of a pull, through the operator's proxy if there is one. */
  interface Connector {
    /** Returns a connected socket. */
    Socket connect(String host, int port) throws IOException;
  }

  /** Returns the image with this name or digest. It never uses the network. */
  Optional<StoredImage> find(String reference) throws IOException;

  /** Returns all the images. */
  List<StoredImage> list() throws IOException;

  /** Downloads an image for this machine. If that fails, the store stays as it was. */
  StoredImage pull(String reference, Consumer<String> progress) throws IOException;

  /**
   * Adds the images in an OCI archive, or in the output of {@code docker save}. The file may be
   * compressed, and may be a pipe.
   *
   * @param name what to call the archive's one image, in place of its own names
   */
  List<StoredImage> importArchive(Path file, Optional<String> name, Consumer<String> progress)
      throws IOException;

  /**
   * Removes a name, and the image with its last name. A digest removes the image with all its
   * names.
   *
   * @throws IOException if there is no such image, or it is in use
   */
  void remove(String reference, Consumer<String> progress) throws IOException;

  /** Ends each {@link StoredImage#hold}. */
  @Override
  void close();
}
