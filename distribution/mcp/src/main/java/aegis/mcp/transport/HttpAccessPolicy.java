package aegis.mcp.transport;

import aegis.host.config.ConfigException;
import aegis.mcp.wire.UntrustedText;
import com.sun.net.httpserver.Headers;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decides who may use the HTTP endpoint, before any body is read. */
public final class HttpAccessPolicy {
  private static final String AUTHORITY = "(\\[[0-9a-f:.]+]|[a-z0-9._-]+)(?::\\d{1,5})?";
  private static final Pattern HOST = Pattern.compile(AUTHORITY);
  private static final Pattern ORIGIN = Pattern.compile("https?://" + AUTHORITY);
  private static final Pattern LOOPBACK = Pattern.compile("localhost|\\[::1]|127(\\.\\d{1,3}){3}");
  private static final Pattern LITERAL = Pattern.compile("\\[.*]|\\d{1,3}(\\.\\d{1,3}){3}");
  private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+)");

  private final boolean isLoopback;
  private final Set<String> hosts = new HashSet<>();
  private final Set<String> origins = new HashSet<>();

  /**
   * Creates the policy.
   *
   * @param hosts the gateway's host names, besides its addresses
   * @param origins the origins of the web pages that may call it
   * @throws ConfigException if a host or an origin is malformed
   */
  public HttpAccessPolicy(boolean isLoopback, List<String> hosts, List<String> origins) {
    this.isLoopback = isLoopback;
    for (String host : hosts) {
      this.hosts.add(
          name(HOST, host)
              .orElseThrow(
                  () ->
                      new ConfigException(
                          UntrustedText.quoted(host)
                              + " is no host name. Write one such as mcp.example.com")));
    }
    for (String given : origins) {
      String origin = given.toLowerCase(Locale.ROOT).replaceFirst("/$", "");
      if (!origin.matches("[a-z][a-z0-9+.-]*://" + AUTHORITY)) {
        throw new ConfigException(
            UntrustedText.quoted(given)
                + " is no origin. Write one such as https://app.example.com");
      }
      this.origins.add(origin);
    }
  }

  private static Optional<String> name(Pattern form, String text) {
    Matcher parts = form.matcher(text.toLowerCase(Locale.ROOT));
    return parts.matches() ? Optional.of(parts.group(1)) : Optional.empty();
  }

  private static String single(Headers headers, String name) {
    List<String> values = headers.getOrDefault(name, List.of());
    return values.size() == 1 ? values.get(0).strip() : "";
  }

  /**
   * Checks the Host and Origin headers. This refuses a foreign web page, even after DNS rebinding.
   */
  void checkAddress(Headers headers) {
    Pattern addresses = isLoopback ? LOOPBACK : LITERAL;
    if (name(HOST, single(headers, "Host"))
        .filter(
            host ->
                host.equals("localhost")
                    || hosts.contains(host)
                    || addresses.matcher(host).matches())
        .isEmpty()) {
      throw new HttpRejection(
          403, "The gateway does not go by this Host. The operator can add it with --allow-host");
    }
    if (headers.containsKey("Origin")
        && listedOrigin(headers).isEmpty()
        && name(ORIGIN, single(headers, "Origin")).filter(LOOPBACK.asMatchPredicate()).isEmpty()) {
      throw new HttpRejection(
          403, "This Origin may not call the gateway. The operator can add it with --allow-origin");
    }
  }

  /** Returns the request's origin, if CORS is to let that page read the responses. */
  Optional<String> listedOrigin(Headers headers) {
    return Optional.of(single(headers, "Origin").toLowerCase(Locale.ROOT))
        .filter(origins::contains);
  }

  /** Returns the request's bearer token, or an empty string. */
  static String token(Headers headers) {
    Matcher bearer = BEARER.matcher(single(headers, "Authorization"));
    return bearer.matches() ? bearer.group(1) : "";
  }
}
