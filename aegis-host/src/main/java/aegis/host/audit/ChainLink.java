package aegis.host.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.Optional;

/**
 * A record's place in the chain, and the format of its line. The hash is the SHA-256 of the line up
 * to the comma before {@code "hash"}.
 */
record ChainLink(long seq, String hash) {
  static final ChainLink START = new ChainLink(0, "0".repeat(64));

  private static final String OPENING = "{\"v\":1,\"seq\":";
  private static final String HEAD_VERSION = "v1";
  private static final String PREVIOUS = ",\"prev\":\"";
  private static final String OWN = ",\"hash\":\"";
  private static final int OWN_LENGTH = OWN.length() + 64 + 2;
  private static final int PREVIOUS_LENGTH = PREVIOUS.length() + 64 + 1;

  /** A line without its newline, its own link, and the previous record's hash. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared or shared.
  record Line(byte[] bytes, ChainLink link, String previous) {}

  static MessageDigest digest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  /** Returns the line that follows this link. */
  Line then(PendingRecord record, MessageDigest digest) {
    StringBuilder text = new StringBuilder(768).append(OPENING).append(seq + 1);
    time(text.append(",\"time\":\""), record.millis());
    text.append("\",\"host\":\"").append(record.host()).append("\",");
    text.append(record.fields()).append(PREVIOUS).append(hash).append('"');
    String own = HexFormat.of().formatHex(digest.digest(text.toString().getBytes(UTF_8)));
    byte[] bytes = text.append(OWN).append(own).append("\"}").toString().getBytes(UTF_8);
    return new Line(bytes, new ChainLink(seq + 1, own), hash);
  }

  /** Loading the JDK's formatter would slow every start of the command line. */
  private static void time(StringBuilder text, long now) {
    LocalDateTime time = LocalDateTime.ofEpochSecond(now / 1000, 0, ZoneOffset.UTC);
    text.append(time.toLocalDate()).append('T');
    digits(text, time.getHour(), 100).append(':');
    digits(text, time.getMinute(), 100).append(':');
    digits(text, time.getSecond(), 100).append('.');
    digits(text, (int) (now % 1000), 1000).append('Z');
  }

  private static StringBuilder digits(StringBuilder text, int value, int bound) {
    return text.append(Integer.toString(bound + value).substring(1));
  }

  /** Parses a line. Returns nothing if it is malformed or does not match its own hash. */
  static Optional<Line> parse(byte[] bytes, MessageDigest digest) {
    String text = new String(bytes, ISO_8859_1);
    int own = text.length() - OWN_LENGTH;
    int previous = own - PREVIOUS_LENGTH;
    if (!text.startsWith(OPENING)
        || !text.startsWith(PREVIOUS, previous)
        || !text.startsWith(OWN, own)
        || !text.endsWith("\"}")) {
      return Optional.empty();
    }
    digest.update(bytes, 0, own);
    String hash = HexFormat.of().formatHex(digest.digest());
    if (!text.startsWith(hash, own + OWN.length())) {
      return Optional.empty();
    }
    return of(text.substring(OPENING.length(), text.indexOf(',', OPENING.length())), hash)
        .map(link -> new Line(bytes, link, text.substring(previous + PREVIOUS.length(), own - 1)));
  }

  /** Reads what {@link #toHead} wrote, or returns {@link #START} if it is malformed. */
  static ChainLink fromHead(byte[] bytes) {
    String[] words = new String(bytes, ISO_8859_1).strip().split(" ", -1);
    return words.length == 3 && words[0].equals(HEAD_VERSION)
        ? of(words[1], words[2]).orElse(START)
        : START;
  }

  byte[] toHead() {
    return (HEAD_VERSION + " " + seq + " " + hash + "\n").getBytes(ISO_8859_1);
  }

  private static Optional<ChainLink> of(String seq, String hash) {
    try {
      boolean valid = HexFormat.of().parseHex(hash).length == 32;
      return valid ? Optional.of(new ChainLink(Long.parseLong(seq), hash)) : Optional.empty();
    } catch (IllegalArgumentException malformed) {
      return Optional.empty();
    }
  }
}
