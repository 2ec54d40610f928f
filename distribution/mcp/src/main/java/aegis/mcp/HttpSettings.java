package aegis.mcp;

import aegis.host.config.ConfigException;
import aegis.mcp.transport.HttpAccessPolicy;
import aegis.mcp.wire.UntrustedText;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The address that the gateway listens on, and who may connect to it.
 *
 * @param address {@code HOST:PORT}, or a port alone for loopback; port 0 picks a free one
 * @param tokens the bearer tokens; each identifies a separate caller
 * @param hosts further host names that clients may use for the gateway
 * @param origins the origins of the web pages that may call it
 */
public record HttpSettings(
    String address, List<String> tokens, List<String> hosts, List<String> origins) {
  private static final Pattern ADDRESS =
      Pattern.compile("(?:(\\[[0-9A-Fa-f:.]+]|[\\w.-]*):)?(\\d{1,5})");
  private static final int MAX_PORT = 65535;

  private Matcher parts() {
    Matcher parts = ADDRESS.matcher(address);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > MAX_PORT) {
      throw new ConfigException(
          "--http "
              + UntrustedText.quoted(address)
              + " is no address. Write HOST:PORT, as in 127.0.0.1:8080");
    }
    return parts;
  }

  String host() {
    String host = parts().group(1);
    return host == null || host.isEmpty() ? "127.0.0.1" : host;
  }

  InetSocketAddress socket() {
    InetSocketAddress socket = new InetSocketAddress(host(), Integer.parseInt(parts().group(2)));
    if (socket.isUnresolved()) {
      throw new ConfigException(
          "--http: " + host() + " has no address. Name this machine, or 127.0.0.1");
    }
    return socket;
  }

  HttpAccessPolicy accessPolicy(InetSocketAddress socket) {
    boolean isLoopback = socket.getAddress().isLoopbackAddress();
    if (!isLoopback && tokens.isEmpty()) {
      throw new ConfigException(
          "other machines can reach %s, so it needs a bearer token. Set AEGIS_TOKEN, give --token-file, or listen on 127.0.0.1"
              .formatted(address));
    }
    if (!tokens.stream().allMatch(token -> token.matches("[!-~]+"))) {
      throw new ConfigException(
          "a token has a space, or a character outside ASCII. Make one with: openssl rand -hex 32");
    }
    return new HttpAccessPolicy(
        isLoopback, Stream.concat(Stream.of(host()), hosts.stream()).toList(), origins, tokens);
  }

  /** Returns only the address, so that the tokens are never printed. */
  @Override
  public String toString() {
    return address;
  }
}
