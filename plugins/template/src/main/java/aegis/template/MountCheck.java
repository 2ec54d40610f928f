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
 * Verifies what bubblewrap mounted. Bubblewrap follows links, and another tool may have replaced a
 * granted path with a link since the host resolved it.
 */
final class MountCheck {
  private final Map<String, Object> identities = new HashMap<>();

  /** Records the identity of each granted file, and throws if its path contains a link. */
  MountCheck(SandboxSpec spec) throws IOException {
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

  /** Throws unless this process sees exactly the recorded file at each granted path. */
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
