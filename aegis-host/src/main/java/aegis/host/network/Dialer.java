package aegis.host.network;

import aegis.host.environment.SystemAccess;
import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Resolves a granted host, checks its addresses, and connects to a checked one without resolving it
 * again.
 */
final class Dialer {
  /** Supplies each socket, so that the owner can close it to abort the connection attempt. */
  interface Sockets {
    Socket next() throws IOException;
  }

  private static final int ALL_MILLIS = 30_000;
  private static final int EACH_MILLIS = 4_000;

  private final NetworkPolicy policy;
  private final SystemAccess system;

  Dialer(NetworkPolicy policy, SystemAccess system) {
    this.policy = policy;
    this.system = system;
  }

  Socket dial(Endpoint target, Sockets sockets) throws IOException {
    Optional<UpstreamProxy> proxy =
        HostNames.isLoopback(target.host())
            ? Optional.empty()
            : UpstreamProxy.toward(target, system);
    if (proxy.isEmpty()) {
      return first(permitted(target), target.port(), sockets);
    }
    try {
      permitted(target);
    } catch (UnknownHostException onlyTheProxyKnows) {
      // Behind many proxies, no outside name resolves.
    }
    Socket socket = first(addresses(proxy.get().host()), proxy.get().port(), sockets);
    socket.setSoTimeout(ALL_MILLIS);
    proxy.get().tunnel(socket, target);
    socket.setSoTimeout(0);
    return socket;
  }

  private List<InetAddress> addresses(String host) throws UnknownHostException {
    Optional<InetAddress> literal = HostNames.literal(host);
    if (literal.isPresent()) {
      return List.of(literal.get());
    }
    return HostNames.isLoopback(host) ? HostNames.LOOPBACK : system.resolve(host);
  }

  private List<InetAddress> permitted(Endpoint target) throws IOException {
    List<InetAddress> found = addresses(target.host());
    boolean meansLoopback = HostNames.isLoopback(target.host()) && policy.names(target);
    List<InetAddress> kept =
        found.stream()
            .filter(
                address ->
                    meansLoopback
                        || PublicAddresses.isPublic(address)
                        || policy.allows(Endpoint.of(address.getHostAddress(), target.port())))
            .toList();
    if (kept.isEmpty() && !found.isEmpty()) {
      Endpoint literal = Endpoint.of(found.get(0).getHostAddress(), target.port());
      throw new ConnectionRefusal(
          "its name resolves to " + literal.host() + ", which is not a public address",
          policy.howToGrant(literal.toString()));
    }
    return kept;
  }

  private Socket first(List<InetAddress> addresses, int port, Sockets sockets) throws IOException {
    long began = System.nanoTime();
    IOException failure = new UnknownHostException("it has no address");
    for (int i = 0; i < addresses.size(); i++) {
      int left = ALL_MILLIS - (int) TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
      if (left <= 0) {
        break;
      }
      Socket socket = sockets.next();
      try {
        int millis = i == addresses.size() - 1 ? left : Math.min(left, EACH_MILLIS);
        system.dial(socket, new InetSocketAddress(addresses.get(i), port), millis);
        socket.setTcpNoDelay(true);
        return socket;
      } catch (IOException e) {
        socket.close();
        failure = i == 0 ? e : failure;
      }
    }
    throw failure;
  }
}
