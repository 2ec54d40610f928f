package aegis.init;

import aegis.spi.Endpoint;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The loopback addresses that stand for granted names in one sandbox. */
final class LoopbackAddresses {
  /** Names are numbered within 127.128.0.0/16. */
  private static final int FIRST = 0x7F80_0001;

  private static final int MAX_NAMES = 0xFFFE;
  private static final List<String> LOCAL_HOSTS =
      List.of("localhost", "127.0.0.1", "0:0:0:0:0:0:0:1");

  private final List<Endpoint> granted;
  private final List<String> names = new ArrayList<>();
  private final Map<String, Integer> numbers = new HashMap<>();

  LoopbackAddresses(List<Endpoint> granted) {
    this.granted = granted;
    exactNames(granted).forEach(this::of);
  }

  /** Returns the granted names that have no wildcard. Their addresses are known in advance. */
  static List<String> exactNames(List<Endpoint> granted) {
    return granted.stream()
        .filter(endpoint -> !endpoint.isAddress())
        .map(Endpoint::host)
        .filter(host -> !host.contains("*") && !LOCAL_HOSTS.contains(host))
        .distinct()
        .toList();
  }

  /** Returns the literal addresses that a sandbox must be given, since loopback lacks them. */
  static List<String> nonLoopback(List<Endpoint> granted) {
    return granted.stream()
        .filter(Endpoint::isAddress)
        .map(Endpoint::host)
        .filter(host -> !host.startsWith("127.") && !LOCAL_HOSTS.contains(host))
        .distinct()
        .toList();
  }

  /** Returns a name's IPv4 address, or nothing if all addresses are in use. */
  synchronized Optional<Integer> of(String name) {
    if (!numbers.containsKey(name) && names.size() < MAX_NAMES) {
      numbers.put(name, FIRST + names.size());
      names.add(name);
    }
    return Optional.ofNullable(numbers.get(name));
  }

  /** Returns the host that a tool means when it dials this IPv6, or mapped IPv4, address. */
  synchronized String hostFor(byte[] dialled, int port) {
    InetAddress address;
    try {
      address = InetAddress.getByAddress(dialled);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("an address has 16 bytes", e);
    }
    String literal = address.getHostAddress();
    List<String> hosts =
        granted.stream().filter(e -> e.port() == port).map(Endpoint::host).toList();
    if (hosts.contains(literal)) {
      return literal;
    }
    int index = address instanceof Inet4Address ? ByteBuffer.wrap(dialled).getInt(12) - FIRST : -1;
    if (index >= 0 && index < names.size()) {
      return names.get(index);
    }
    if (!LOCAL_HOSTS.contains(literal)) {
      return literal;
    }
    // The tool's resolver maps "localhost" to either loopback address, and curl does the same for
    // "*.localhost".
    return Stream.concat(
            hosts.stream().filter(LOCAL_HOSTS::contains),
            hosts.stream().filter(host -> host.endsWith(".localhost")))
        .map(host -> host.replace("*", "any"))
        .findFirst()
        .orElse(literal);
  }
}
