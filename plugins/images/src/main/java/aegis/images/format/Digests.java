package aegis.images.format;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** SHA-256 digests, written as {@code sha256:HEX}. */
public final class Digests {
  public static final String PREFIX = "sha256:";

  private static final Pattern FORM = Pattern.compile(PREFIX + "[0-9a-f]{64}");

  private Digests() {}

  public static boolean isDigest(String text) {
    return FORM.matcher(text).matches();
  }

  /** Returns a digest that an image gave, if it is one, and so is safe as a file's name. */
  public static String checked(String text) throws ImageException {
    if (!isDigest(text)) {
      throw ImageException.refusing(ImageException.quote(text) + " is not a SHA-256 digest");
    }
    return text;
  }

  public static String hex(String digest) {
    return digest.substring(PREFIX.length());
  }

  public static MessageDigest start() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  public static String finish(MessageDigest hash) {
    return PREFIX + HexFormat.of().formatHex(hash.digest());
  }

  public static String of(byte[] content) {
    MessageDigest hash = start();
    hash.update(content);
    return finish(hash);
  }

  /** Throws unless some content had the digest by which it was named. */
  public static void require(String expected, String actual) throws ImageException {
    if (!expected.equals(actual)) {
      throw new ImageException(
          "wrong digest: what should be %s is %s. The image is damaged or was tampered with. Fetch it from another source"
              .formatted(expected, actual));
    }
  }
}
