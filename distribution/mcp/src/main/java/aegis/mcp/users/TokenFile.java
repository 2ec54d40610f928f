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
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file of bearer tokens, one on each line, that is read again when it changes. */
final class TokenFile {
  private static final int MAX_BYTES = 4 << 20;

  private final Path file;
  private volatile @Nullable FileVersion version;
  private List<String> digests = List.of();
  private Optional<String> problem = Optional.empty();

  TokenFile(Path file) {
    this.file = file;
  }

  boolean hasChanged() {
    return !FileVersion.of(file).equals(version);
  }

  /**
   * Reads the file if it has changed, and tells whether it had. An unusable file holds no token.
   */
  boolean refresh() {
    FileVersion now = FileVersion.of(file);
    if (now.equals(version)) {
      return false;
    }
    try {
      digests = read();
      problem = Optional.empty();
    } catch (ConfigException e) {
      digests = List.of();
      problem = Optional.ofNullable(e.getMessage());
    }
    version = now;
    return true;
  }

  List<String> digests() {
    return digests;
  }

  Optional<String> problem() {
    return problem;
  }

  /** Returns the digests of the tokens, or throws {@link ConfigException}. */
  private List<String> read() {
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
    List<String> tokens =
        text.replace("\uFEFF", "")
            .lines()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .toList();
    if (tokens.isEmpty()) {
      throw new ConfigException(file + " holds no token. Add one: openssl rand -hex 32 >> " + file);
    }
    return tokens.stream().map(token -> digestOf(token, file + ": ")).toList();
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
