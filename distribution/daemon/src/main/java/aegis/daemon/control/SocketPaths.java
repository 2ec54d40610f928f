package aegis.daemon.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The control sockets, which lie in the state's private folder, one for each running host. */
public final class SocketPaths {
  private static final int MAX_PATH_BYTES = 100;
  private static final Path SHARED_MEMORY = Path.of("/dev/shm");
  private static final String SUFFIX = ".sock";

  /** Binds or connects. */
  interface Use<T> {
    T at(UnixDomainSocketAddress address) throws IOException;
  }

  private SocketPaths() {}

  public static Path of(Path privateFolder, long pid) {
    return privateFolder.resolve(pid + SUFFIX);
  }

  @SuppressWarnings("StreamResourceLeak") // The caller closes it.
  static DirectoryStream<Path> all(Path privateFolder) throws IOException {
    return Files.newDirectoryStream(privateFolder, "[0-9]*" + SUFFIX);
  }

  /** Removes the sockets of hosts that were killed. */
  static void sweep(Path privateFolder) throws IOException {
    try (DirectoryStream<Path> sockets = all(privateFolder)) {
      for (Path socket : sockets) {
        String pid = socket.toFile().getName().replace(SUFFIX, "");
        // A host in another pid namespace is not in /proc, but still answers.
        if (!Files.exists(Path.of("/proc", pid)) && !isServed(socket)) {
          Files.deleteIfExists(socket);
        }
      }
    }
  }

  private static boolean isServed(Path socket) {
    try (SocketChannel channel = use(socket, SocketChannel::open)) {
      return true;
    } catch (IOException dead) {
      return false;
    }
  }

  /** An address holds 107 bytes, so a socket with a longer path is reached through a link. */
  static <T> T use(Path socket, Use<T> use) throws IOException {
    if (socket.toString().getBytes(UTF_8).length <= MAX_PATH_BYTES) {
      return use.at(UnixDomainSocketAddress.of(socket));
    }
    // Another tool may be granted /tmp, and could change the link there. None can be granted
    // /dev/shm.
    Path folder =
        Files.createTempDirectory(
            Files.isWritable(SHARED_MEMORY) ? SHARED_MEMORY : Path.of("/tmp"), "aegis");
    Path link = folder.resolve("l");
    try {
      Files.createSymbolicLink(link, socket.resolveSibling(""));
      return use.at(UnixDomainSocketAddress.of(link.resolve(socket.toFile().getName())));
    } finally {
      Files.deleteIfExists(link);
      Files.delete(folder);
    }
  }
}
