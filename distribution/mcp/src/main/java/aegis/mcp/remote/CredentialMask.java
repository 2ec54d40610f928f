package aegis.mcp.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Replaces a remote server's credentials with asterisks, where the server repeats them. */
final class CredentialMask {
  private static final int MIN_LENGTH = 6;
  private static final Pattern WITH_SCHEME = Pattern.compile("([A-Za-z]+) +(\\S+)");

  /** The longest first. */
  private final List<String> spellings;

  CredentialMask(List<String> values) {
    Set<String> all = new HashSet<>();
    for (String value : values) {
      Matcher parts = WITH_SCHEME.matcher(value);
      String secret = parts.matches() ? parts.group(2) : value;
      if (secret.length() >= MIN_LENGTH) {
        addSpellings(secret, all);
      }
    }
    spellings = all.stream().sorted(Comparator.comparingInt(String::length).reversed()).toList();
  }

  private static void addSpellings(String secret, Set<String> all) {
    String inUrl = URLEncoder.encode(secret, UTF_8);
    String inJson = secret.replace("\\", "\\\\").replace("\"", "\\\"");
    Collections.addAll(
        all,
        secret,
        inUrl,
        Pattern.compile("%..")
            .matcher(inUrl)
            .replaceAll(escape -> escape.group().toLowerCase(Locale.ROOT)),
        inUrl.replace("%2F", "/"),
        inJson,
        inJson.replace("/", "\\/"));
    for (int offset = 0; offset < 3; offset++) {
      // These are the digits that depend on the secret alone, when so many bytes come before it.
      byte[] bytes = (" ".repeat(offset) + secret).getBytes(UTF_8);
      String digits =
          Base64.getEncoder()
              .encodeToString(bytes)
              .substring((8 * offset + 5) / 6, 8 * bytes.length / 6);
      Collections.addAll(all, digits, digits.replace('+', '-').replace('/', '_'));
    }
  }

  String text(String text) {
    String masked = text;
    for (String spelling : spellings) {
      if (masked.contains(spelling)) {
        masked = masked.replace(spelling, "*".repeat(spelling.length()));
      }
    }
    return masked;
  }

  /** Returns a value with every key and every scalar masked. */
  JsonNode json(JsonNode value) {
    if (spellings.isEmpty()) {
      return value;
    }
    if (value.isObject()) {
      ObjectNode copy = Json.object();
      value.forEachEntry((key, inner) -> copy.set(text(key), json(inner)));
      return copy;
    }
    if (value.isArray()) {
      ArrayNode copy = Json.array();
      value.forEach(item -> copy.add(json(item)));
      return copy;
    }
    String masked = text(value.asText());
    return masked.equals(value.asText()) ? value : JsonNodeFactory.instance.textNode(masked);
  }
}
