package aegis.host.network;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.environment.SystemAccess;
import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URL;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The operator's own HTTP proxy, from the variables that curl reads. */
final class UpstreamProxy {
  private static final Pattern URL =
      Pattern.compile("(?i)(?:http://)?(?:([^/]*)@)?(\\[[^]/]+]|[^:/@]+)(?::(\\d{1,5}))?/?");
  private static final Pattern BYPASS =
      Pattern.compile("(?:\\*?\\.)?(\\[[^]]+]|[^:]+|.*:.*:.*?)(?::(\\d{1,5}))??");
  private static final Pattern STATUS = Pattern.compile("HTTP/1\\.\\d (\\d{3})");
  private static final int MAX_REPLY_BYTES = 16 << 10;

  private final String host;
  private final int port;
  private final @Nullable String login;

  private UpstreamProxy(String host, int port, @Nullable String login) {
    this.host = host;
    this.port = port;
    this.login = login;
  }

  /** Returns the proxy for a target, if the operator has one for it. */
  static Optional<UpstreamProxy> toward(Endpoint target, SystemAccess system) throws IOException {
    String bypass = setting("no_proxy", system).orElse("");
    if (Arrays.stream(bypass.split("[,\\s]+", -1)).anyMatch(item -> bypasses(item, target))) {
      return Optional.empty();
    }
    for (String name : List.of(target.port() == 80 ? "http_proxy" : "https_proxy", "all_proxy")) {
      Optional<String> url = setting(name, system);
      if (url.isPresent()) {
        return Optional.of(parse(name, url.get()));
      }
    }
    return Optional.empty();
  }

  private static Optional<String> setting(String name, SystemAccess system) {
    return system.variable(name).or(() -> system.variable(name.toUpperCase(Locale.ROOT)));
  }

  private static UpstreamProxy parse(String name, String text) throws IOException {
    Matcher url = URL.matcher(text.strip());
    Optional<String> host = url.matches() ? HostNames.canonical(url.group(2)) : Optional.empty();
    int port = host.isEmpty() || url.group(3) == null ? 80 : Integer.parseInt(url.group(3));
    if (host.isEmpty() || port < 1 || port > 0xFFFF) {
      // The value is not repeated, since it may hold a password.
      throw new IOException(
          name
              + " is not of the form http://[USER:PASSWORD@]HOST:PORT. Correct it, or set"
              + " no_proxy");
    }
    return new UpstreamProxy(host.get(), port, url.group(1));
  }

  private static boolean bypasses(String item, Endpoint target) {
    if (item.contains("/")) {
      return AddressRange.parse(item)
          .flatMap(range -> HostNames.literal(target.host()).filter(range::contains))
          .isPresent();
    }
    Matcher parts = BYPASS.matcher(item);
    if (!parts.matches()
        || (parts.group(2) != null && Integer.parseInt(parts.group(2)) != target.port())) {
      return false;
    }
    return item.equals("*")
        || HostNames.canonical(parts.group(1))
            .filter(name -> target.host().equals(name) || target.host().endsWith("." + name))
            .isPresent();
  }

  String host() {
    return host;
  }

  int port() {
    return port;
  }

  /** Turns a connection to the proxy into one to the target. */
  void tunnel(Socket socket, Endpoint target) throws IOException {
    String request = "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n";
    if (login != null) {
      request += "Proxy-Authorization: Basic " + credentials(login) + "\r\n";
    }
    socket.getOutputStream().write((request + "\r\n").getBytes(US_ASCII));
    // Byte by byte, since all that follows the reply is the server's.
    InputStream in = socket.getInputStream();
    StringBuilder reply = new StringBuilder();
    while (reply.indexOf("\r\n\r\n", Math.max(0, reply.length() - 4)) < 0) {
      int next = in.read();
      if (next < 0 || reply.length() > MAX_REPLY_BYTES) {
        throw new IOException("the proxy " + host + " gave no whole answer");
      }
      reply.append((char) next);
    }
    Matcher status = STATUS.matcher(reply);
    String code = status.lookingAt() ? status.group(1) : "no status";
    if (!code.startsWith("2")) {
      throw new IOException(
          "the proxy %s answered with %s. Allow the host there, or list it in no_proxy"
              .formatted(host, code));
    }
  }

  private static String credentials(String login) {
    String escaped = login.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25");
    String plain = URLDecoder.decode(escaped, UTF_8) + (login.contains(":") ? "" : ":");
    return Base64.getEncoder().encodeToString(plain.getBytes(UTF_8));
  }
}
