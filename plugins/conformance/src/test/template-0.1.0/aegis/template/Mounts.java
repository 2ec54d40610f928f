package aegis.template;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads back what bubblewrap mounted. It follows links, and another tool may have put one in a
 * grant's place since the host resolved the path.
 */
final class Mounts {
  private final Map<String, Object> identities = new HashMap<>();

  /** Notes which file each grant is, and throws if a link lies on the way to one. */
  Mounts(SandboxSpec spec) throws IOException {
    for (FileGrant file : spec.files()) {
      if (!file.isSystem()) {
        try (DirectoryStream<Path> root = Files.newDirectoryStream(Path.of("/"))) {
          identities.put(
              file.path(),
              identity((SecureDirectoryStream<Path>) root, Path.of(file.path().substring(1))));
        }
      }
    }
  }

  private static Object identity(SecureDirectoryStream<Path> folder, Path rest) throws IOException {
    if (rest.getNameCount() > 1) {
      try (SecureDirectoryStream<Path> next =
          folder.newDirectoryStream(rest.getName(0), NOFOLLOW_LINKS)) {
        return identity(next, rest.subpath(1, rest.getNameCount()));
      }
    }
    BasicFileAttributes file =
        folder
            .getFileAttributeView(rest, BasicFileAttributeView.class, NOFOLLOW_LINKS)
            .readAttributes();
    if (file.isSymbolicLink()) {
      throw new IOException(rest + " has become a link");
    }
    return file.fileKey();
  }

  /** Throws unless this process sees each of those very files under its granted name. */
  void verifyIn(ProcessHandle inside) throws IOException {
    for (Map.Entry<String, Object> grant : identities.entrySet()) {
      Path seen = Path.of("/proc/" + inside.pid() + "/root" + grant.getKey());
      if (!grant
          .getValue()
          .equals(
              Files.readAttributes(seen, BasicFileAttributes.class, NOFOLLOW_LINKS).fileKey())) {
        throw new IOException(grant.getKey() + " was replaced while the sandbox was made");
      }
    }
  }
}
