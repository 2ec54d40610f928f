package aegis.mcp;

import aegis.host.config.ConfigException;
import aegis.mcp.transport.HttpAccessPolicy;
import aegis.mcp.wire.UntrustedText;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The address that the gateway listens on, and who may connect to it.
 *
 * @param address {@code HOST:PORT}, or a port alone for loopback; port 0 picks a free one
 * @param tokens bearer tokens; each identifies a separate caller
 * @param tokenFile a file of further tokens
 * @param hosts further host names that clients may use for the gateway
 * @param origins the origins of the web pages that may call it
 * @param certificate the PEM file of the certificate chain, for TLS
 * @param key the PEM file of its key, unless the first file has that too
 */
public record HttpSettings(
    String address,
    List<String> tokens,
    @Nullable Path tokenFile,
    List<String> hosts,
    List<String> origins,
    @Nullable Path certificate,
    @Nullable Path key) {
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

  HttpAccessPolicy accessPolicy(InetSocketAddress socket, boolean needsToken) {
    boolean isLoopback = socket.getAddress().isLoopbackAddress();
    if (!isLoopback && !needsToken) {
      throw new ConfigException(
          "other machines can reach %s, so it needs a bearer token. Add users to the config, set AEGIS_TOKEN, give --token-file, or listen on 127.0.0.1"
              .formatted(address));
    }
    return new HttpAccessPolicy(
        isLoopback, Stream.concat(Stream.of(host()), hosts.stream()).toList(), origins);
  }

  /** Returns only the address, so that the tokens are never printed. */
  @Override
  public String toString() {
    return address;
  }
}
