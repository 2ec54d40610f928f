package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Escapes, shortens and hashes untrusted text. */
public final class UntrustedText {
  private static final Pattern INVISIBLE =
      Pattern.compile(
          "[\\p{Cc}\\p{Cf}\\p{Co}\\p{Cs}\\p{Cn}\\p{Zl}\\p{Zp}\\x{FE00}-\\x{FE0F}\\x{E0100}-\\x{E01EF}&&[^\\n"
              + "]]");

  private UntrustedText() {}

  /** Escapes control codes and invisible characters, except line ends. */
  public static String visible(String text) {
    return INVISIBLE
        .matcher(text)
        .replaceAll(
            found ->
                found
                    .group()
                    .chars()
                    .mapToObj(unit -> "\\\\u%04x".formatted(unit))
                    .collect(Collectors.joining()));
  }

  /** Escapes control codes and invisible characters, including line ends. */
  public static String oneLine(String text) {
    return visible(text).replace("\n", "\\n");
  }

  /** Cuts text to a length that cannot flood a message. */
  public static String shortened(String text) {
    return text.length() > 100 ? text.substring(0, 100) + "..." : text;
  }

  /** Quotes the start of some text for a message. The text cannot close the quotes. */
  public static String quoted(String text) {
    return "\"" + oneLine(shortened(text).replace("\\", "\\\\").replace("\"", "\\\"")) + "\"";
  }

  /** Returns the SHA-256 of the text, in hex. */
  public static String digest(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
  }
}
