package aegis.host.network;

import com.google.common.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;

/** Tells addresses on the internet from those of this machine and its local networks. */
final class PublicAddresses {
  private static final List<AddressRange> NOT_PUBLIC =
      Stream.of(
              "0.0.0.0/8", // this network
              "10.0.0.0/8", // private
              "100.64.0.0/10", // carriers' and overlay networks
              "127.0.0.0/8", // loopback
              "168.63.129.16/32", // Azure's platform services
              "169.254.0.0/16", // link-local, with the clouds' metadata services
              "172.16.0.0/12", // private
              "192.0.0.0/24", // protocol assignments
              "192.168.0.0/16", // private
              "198.18.0.0/15", // benchmarking
              "224.0.0.0/3") // multicast, reserved and broadcast
          .map(PublicAddresses::range)
          .toList();

  private static final AddressRange NAT64 = range("64:ff9b::/96");
  private static final AddressRange GLOBAL_UNICAST = range("2000::/3");

  private PublicAddresses() {}

  private static AddressRange range(String text) {
    return AddressRange.parse(text).orElseThrow();
  }

  /** An IPv6 address that leads to an IPv4 address is judged by that one. */
  static boolean isPublic(InetAddress address) {
    if (!(address instanceof Inet6Address v6)) {
      return NOT_PUBLIC.stream().noneMatch(range -> range.contains(address));
    }
    if (NAT64.contains(v6)) {
      return isPublic(InetAddresses.fromInteger(InetAddresses.toBigInteger(v6).intValue()));
    }
    if (InetAddresses.is6to4Address(v6)) {
      return isPublic(InetAddresses.get6to4IPv4Address(v6));
    }
    return GLOBAL_UNICAST.contains(v6) && !InetAddresses.isTeredoAddress(v6);
  }
}
