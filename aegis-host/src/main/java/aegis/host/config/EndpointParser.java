package aegis.host.config;

import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import java.net.URL;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses network grants. Each error says what to write instead. */
final class EndpointParser {
  private static final Pattern URL =
      Pattern.compile("(?i)([a-z][a-z0-9+]*)://(?:[^/]*@)?(\\[[^]/]*]|[^/:?#]*)(?::(\\d+))?.*");
  private static final Map<String, String> PORTS =
      Map.of("http", "80", "ws", "80", "ssh", "22", "postgres", "5432", "postgresql", "5432");

  private EndpointParser() {}

  static Endpoint parse(String written) {
    String text = written.strip();
    Matcher url = URL.matcher(text);
    if (url.matches()) {
      String usual = PORTS.getOrDefault(url.group(1).toLowerCase(Locale.ROOT), "443");
      // The URL is not repeated, since it may hold a password.
      throw new ConfigException(
          "a grant is a host and a port, not a URL. Write %s:%s"
              .formatted(url.group(2), Objects.requireNonNullElse(url.group(3), usual)));
    }
    if (text.contains(",") || text.contains(" ")) {
      throw wrong(text, "Give one HOST:PORT at a time, with no space in it");
    }
    int colon = text.lastIndexOf(':');
    if (colon < 0 || text.endsWith("]")) {
      host(text);
      throw wrong(text, "Add the port, as in " + text + ":443");
    }
    String host = text.substring(0, colon);
    if (host.contains(":") && !host.startsWith("[")) {
      throw wrong(text, "Write HOST:PORT, with an IPv6 address in brackets, as in [::1]:443");
    }
    String digits = text.substring(colon + 1);
    int port = digits.matches("[1-9]\\d{0,4}") ? Integer.parseInt(digits) : 0;
    if (port == 0 || port > 0xFFFF) {
      throw wrong(text, "End it with one port from 1 to 65535, as in " + host + ":443");
    }
    return Endpoint.of(host(host), port);
  }

  /** Returns the canonical form of a host that may have a port. */
  static String hostOrEndpoint(String written) {
    String text = written.strip();
    if (text.contains(":") && HostNames.canonical(text).isEmpty()) {
      return parse(text).toString();
    }
    String host = host(text);
    return host.contains(":") ? "[" + host + "]" : host;
  }

  /** Reads a name, a wildcard or an address. */
  private static String host(String text) {
    Optional<String> host = HostNames.pattern(text.strip());
    if (host.isEmpty()) {
      throw new ConfigException(
          "\"%s\" is not a host. Give a name, *.domain or one address, as in api.example.com, *.example.com or 10.0.0.5"
              .formatted(text));
    }
    if (HostNames.literal(host.get())
        .filter(address -> address.isAnyLocalAddress() || address.isMulticastAddress())
        .isPresent()) {
      throw new ConfigException(
          text + " is not the address of one server. For this machine, write localhost");
    }
    return host.get();
  }

  private static ConfigException wrong(String text, String fix) {
    return new ConfigException("\"" + text + "\" is not a network grant. " + fix);
  }
}
