package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.spi.secrets.SecretInterceptor;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decides whether a request's head may go to the server, and puts the secrets in it. */
final class RequestRewriter {
  private static final Pattern HOST = Pattern.compile("(\\[[^]]+]|[^:]+)(?::\\d{1,5})?");
  private static final Pattern BASIC = Pattern.compile("(?i)(basic +)(\\S+)");

  /** Some servers take a request's method or path from these, in place of its first line. */
  private static final Pattern OVERRIDE_HEADER =
      Pattern.compile(
          "(?i)x[-_](http[-_]method([-_]override)?|method[-_]override|(original|rewrite)[-_](url|uri|method))");

  private static final Pattern OVERRIDE_PARAMETER =
      Pattern.compile("(?i)(^|[&;])([_. +]method|\\$httpMethod|x-http-method-override)[=\\[]");
  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");

  /** The codec remembers the method of each unanswered request. */
  private static final int MAX_METHOD_LENGTH = 64;

  private final SecretInterceptor.ConnectionPolicy policy;
  private final boolean encrypted;

  /** How many bytes of secrets have been put into the current request. */
  private long insertedBytes;

  RequestRewriter(SecretInterceptor.ConnectionPolicy policy, boolean encrypted) {
    this.policy = policy;
    this.encrypted = encrypted;
  }

  static HttpDenial notHttp() {
    return new HttpDenial(
        400,
        "secrets work for HTTP only, so only well-formed HTTP may go to a secret's host",
        "If this port has another protocol, give the secret's hosts their ports, as in"
            + " example.com:443");
  }

  /** Rewrites the head, and returns the placeholders that it held. */
  Set<String> apply(HttpRequest request) throws HttpDenial {
    check(request);
    HttpHeaders headers = request.headers();
    boolean opensWebSocket = opensWebSocket(request);
    // Masking needs replies that are not compressed, and in a protocol that it knows.
    headers
        .remove("Upgrade")
        .remove("HTTP2-Settings")
        .remove("Sec-WebSocket-Extensions")
        .remove("TE")
        .set("Accept-Encoding", "identity");
    if (opensWebSocket) {
      headers.set("Upgrade", "websocket").set("Connection", "Upgrade");
    } else if (headers.containsValue("Connection", "upgrade", true)) {
      headers.remove("Connection");
    }
    Set<String> used = new HashSet<>();
    List<Map.Entry<String, String>> given = headers.entries();
    headers.clear();
    insertedBytes = 0;
    for (Map.Entry<String, String> header : given) {
      headers.add(header.getKey(), swapped(header.getValue(), used));
    }
    if (!used.isEmpty() && !encrypted && !policy.isLoopback()) {
      throw new HttpDenial(
          403, "a secret leaves this machine only over HTTPS", "Use an https:// address");
    }
    checkRules(request, opensWebSocket ? "WEBSOCKET" : request.method().name(), used);
    return used;
  }

  static boolean opensWebSocket(HttpRequest request) {
    return request.method().equals(HttpMethod.GET)
        && request.headers().containsValue("Upgrade", "websocket", true);
  }

  private void checkRules(HttpRequest request, String method, Set<String> used) throws HttpDenial {
    if (!policy.hasRules(used)) {
      return;
    }
    String[] target = request.uri().split("\\?", 2);
    Optional<String> forbidden = policy.forbids(used, method, target[0]);
    if (forbidden.isPresent()) {
      throw new HttpDenial(
          403, forbidden.get(), "If this request is wanted, add to its methods or paths");
    }
    if (request.headers().names().stream().anyMatch(OVERRIDE_HEADER.asMatchPredicate())
        || (target.length > 1 && OVERRIDE_PARAMETER.matcher(percentDecoded(target[1])).find())) {
      throw new HttpDenial(
          403,
          "a secret with methods or paths cannot go in a request that overrides those",
          "Send the real method and path");
    }
  }

  private static String percentDecoded(String query) {
    return ESCAPE
        .matcher(query)
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    Character.toString(Integer.parseInt(escape.group(1), 16))));
  }

  /** Charges and audits a request that uses these placeholders. */
  void charge(Set<String> used) throws HttpDenial, IOException {
    Optional<String> spent = policy.charge(used);
    if (spent.isPresent()) {
      throw new HttpDenial(429, spent.get(), "Raise its requests");
    }
  }

  private void check(HttpRequest request) throws HttpDenial {
    if (HeadLimits.areExceededBy(request)) {
      throw new HttpDenial(431, "the request" + HeadLimits.EXCEEDED, "Send the data in the body");
    }
    HttpHeaders headers = request.headers();
    List<String> codings = headers.getAll("Transfer-Encoding");
    // A server that ended the body elsewhere could take the next request's secret for content.
    boolean framed =
        codings.isEmpty()
            || (request.protocolVersion().equals(HttpVersion.HTTP_1_1)
                && String.join(",", codings).equalsIgnoreCase("chunked")
                && !headers.contains("Content-Length"));
    if (request.decoderResult().isFailure()
        || request.protocolVersion().majorVersion() != 1
        || !framed) {
      throw notHttp();
    }
    // One address often serves many sites, and then the Host header chooses among them.
    Matcher host = HOST.matcher(String.join(",", headers.getAll("Host")));
    boolean relative = request.uri().startsWith("/") || request.uri().equals("*");
    if (!relative || !host.matches() || policy.asTarget(host.group(1)).isEmpty()) {
      throw new HttpDenial(
          421,
          "a request must name the host that it was sent to",
          "Send a path, and that host in the Host header");
    }
    String method = request.method().name();
    if (method.length() > MAX_METHOD_LENGTH) {
      throw new HttpDenial(501, "a method may have at most 64 characters", "Use plain requests");
    }
    if (method.equalsIgnoreCase(HttpMethod.CONNECT.name())
        || method.equalsIgnoreCase(HttpMethod.TRACE.name())) {
      throw new HttpDenial(
          501, "CONNECT and TRACE cannot go to a secret's host", "Use plain requests");
    }
  }

  private String swapped(String value, Set<String> used) throws HttpDenial {
    Matcher basic = BASIC.matcher(value);
    if (basic.matches()) {
      try {
        String login = new String(Base64.getDecoder().decode(basic.group(2)), ISO_8859_1);
        String real = replaced(login, used);
        if (!real.equals(login)) {
          return basic.group(1) + Base64.getEncoder().encodeToString(real.getBytes(ISO_8859_1));
        }
      } catch (IllegalArgumentException notBase64) {
        // The secret may be the encoded login itself.
      }
    }
    return replaced(value, used);
  }

  private String replaced(String value, Set<String> used) throws HttpDenial {
    String text = value;
    for (Map.Entry<String, String> swap : policy.replacements().entrySet()) {
      if (text.contains(swap.getKey())) {
        used.add(swap.getKey());
        int count =
            (text.length() - text.replace(swap.getKey(), "").length()) / swap.getKey().length();
        insertedBytes += (long) count * swap.getValue().length();
        if (insertedBytes > HeadLimits.MAX_BYTES) {
          throw new HttpDenial(
              431, "the secrets in one request may come to at most 128 KiB", "Send each once");
        }
        text = text.replace(swap.getKey(), swap.getValue());
      }
    }
    return text;
  }
}
