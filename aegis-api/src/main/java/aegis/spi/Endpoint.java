package aegis.spi;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A host and TCP port that a tool was granted. Immutable. */
public final class Endpoint {
  private final String host;
  private final int port;

  private Endpoint(String host, int port) {
    this.host = requireNonNull(host);
    this.port = port;
  }

  /** Returns an endpoint, whose host must already be in the form that {@link #host} describes. */
  public static Endpoint of(String host, int port) {
    if (port < 1 || port > 0xFFFF) {
      throw new IllegalArgumentException("a port is from 1 to 65535, not " + port);
    }
    return new Endpoint(host, port);
  }

  /**
   * Returns a lower-case ASCII name with no final dot, {@code *.} and such a name, or a literal
   * address as {@link java.net.InetAddress#getHostAddress} writes it.
   */
  public String host() {
    return host;
  }

  /** Returns the port. */
  public int port() {
    return port;
  }

  /** Tells whether this stands for every name below a domain, but not for the domain itself. */
  public boolean isWildcard() {
    return host.startsWith("*.");
  }

  /** Tells whether the host is a literal IPv4 or IPv6 address. */
  public boolean isAddress() {
    return host.indexOf(':') >= 0 || host.chars().allMatch(c -> c == '.' || (c >= '0' && c <= '9'));
  }

  /** Tells whether this covers a host, given in the form that {@link #host} describes. */
  public boolean covers(String name) {
    return isWildcard()
        ? name.length() >= host.length() && name.endsWith(host.substring(1))
        : name.equals(host);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Endpoint that && host.equals(that.host) && port == that.port;
  }

  @Override
  public int hashCode() {
    return 31 * host.hashCode() + port;
  }

  /** Returns the endpoint as a config spells it. */
  @Override
  public String toString() {
    return (host.indexOf(':') >= 0 ? "[" + host + "]" : host) + ":" + port;
  }
}
