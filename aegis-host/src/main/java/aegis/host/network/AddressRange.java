package aegis.host.network;

import aegis.host.text.HostNames;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Optional;

/** A range of IP addresses in CIDR notation, such as {@code 10.0.0.0/8}. */
record AddressRange(InetAddress first, int prefixLength) {
  static Optional<AddressRange> parse(String text) {
    String[] parts = text.split("/", 2);
    return parts.length == 2 && parts[1].matches("\\d{1,3}")
        ? HostNames.literal(parts[0]).map(a -> new AddressRange(a, Integer.parseInt(parts[1])))
        : Optional.empty();
  }

  boolean contains(InetAddress address) {
    int bits = 8 * first.getAddress().length;
    int differing =
        InetAddresses.toBigInteger(address).xor(InetAddresses.toBigInteger(first)).bitLength();
    return 8 * address.getAddress().length == bits && differing <= bits - prefixLength;
  }
}
