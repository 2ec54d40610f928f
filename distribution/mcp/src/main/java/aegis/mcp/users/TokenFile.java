package aegis.mcp.users;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import aegis.mcp.files.FileVersion;
import aegis.mcp.wire.UntrustedText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A file of bearer tokens, one on each line, that is read again when it changes. */
final class TokenFile {
  private static final int MAX_BYTES = 4 << 20;

  /** A program that rewrites a file leaves it empty or missing for about this long at most. */
  private static final Duration REWRITE_TIME = Duration.ofMillis(50);

  private final Path file;
  private final boolean isPipe;
  private volatile @Nullable FileVersion version;
  private List<String> digests = List.of();
  private Optional<String> problem = Optional.empty();

  private TokenFile(Path file, boolean isPipe) {
    this.file = file;
    this.isPipe = isPipe;
  }

  static TokenFile ofUser(Path file) {
    return new TokenFile(file, false);
  }

  /** This one may be a pipe, as in {@code --token-file <(pass show aegis)}, which is read once. */
  static TokenFile ofFlag(Path file) {
    return new TokenFile(file, isSpecial(file));
  }

  private static boolean isSpecial(Path file) {
    return Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file);
  }

  boolean hasChanged() {
    return isPipe ? version == null : !FileVersion.of(file).equals(version);
  }

  /**
   * Reads the file if it has changed, and tells whether it had. An unusable file holds no token.
   */
  boolean refresh() {
    if (!hasChanged()) {
      return false;
    }
    boolean wasUsable = !digests.isEmpty();
    FileVersion read = load();
    if (wasUsable && digests.isEmpty()) {
      // Removing one token must not end the sessions of the others. Requests wait meanwhile.
      LockSupport.parkNanos(REWRITE_TIME.toNanos());
      read = load();
    }
    version = read;
    return true;
  }

  private FileVersion load() {
    FileVersion now = FileVersion.of(file);
    try {
      digests = read();
      problem = Optional.empty();
    } catch (ConfigException e) {
      digests = List.of();
      problem = Optional.ofNullable(e.getMessage());
    }
    return now;
  }

  List<String> digests() {
    return digests;
  }

  Optional<String> problem() {
    return problem;
  }

  /** Returns the digests of the tokens, or throws {@link ConfigException}. */
  private List<String> read() {
    if (!isPipe && isSpecial(file)) {
      throw new ConfigException(
          file + " is a pipe or a device. Name a file with a token on each line");
    }
    String text;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new ConfigException(
            file + " is larger than 4 MiB. Name a file with a token on each line");
      }
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (IOException e) {
      throw new ConfigException(
          file
              + " is missing, closed to this user, or not UTF-8. Name a file with a token on each"
              + " line",
          e);
    }
    List<String> lines = text.replace("\uFEFF", "").lines().map(String::strip).toList();
    List<String> found = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
        found.add(digestOf(lines.get(i), file + ":" + (i + 1) + ": "));
      }
    }
    if (found.isEmpty()) {
      throw new ConfigException(file + " holds no token. Add one: openssl rand -hex 32 >> " + file);
    }
    return found;
  }

  static String digestOf(String token, String place) {
    if (!token.matches("[!-~]+")) {
      throw new ConfigException(
          place
              + "a token has a space, or a character outside ASCII. Make one with: openssl rand"
              + " -hex 32");
    }
    return UntrustedText.digest(token);
  }
}
