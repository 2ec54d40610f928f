package aegis.host.network;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Tells the internet's addresses from those of this machine and its neighbours. */
final class PublicAddresses {
  /** Each is a network's first address and its prefix length. */
  private static final int[][] NOT_PUBLIC = {
    {0x00000000, 8}, // this network
    {0x0A000000, 8}, // private
    {0x64400000, 10}, // carriers' and overlay networks
    {0x7F000000, 8}, // loopback
    {0xA83F8110, 32}, // Azure's platform services
    {0xA9FE0000, 16}, // link-local, with the clouds' metadata services
    {0xAC100000, 12}, // private
    {0xC0000000, 24}, // protocol assignments
    {0xC0A80000, 16}, // private
    {0xC6120000, 15}, // benchmarking
    {0xE0000000, 3}, // multicast, reserved and broadcast
  };

  private static final long NAT64 = 0x0064FF9B_00000000L;
  private static final int TEREDO = 0x20010000;
  private static final int SIX_TO_FOUR = 0x2002;

  private PublicAddresses() {}

  static boolean isPublic(InetAddress address) {
    ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
    if (bytes.capacity() == 4) {
      return isPublic(bytes.getInt(0));
    }
    if (bytes.getLong(0) == NAT64 && bytes.getInt(8) == 0) {
      return isPublic(bytes.getInt(12));
    }
    if (bytes.getChar(0) == SIX_TO_FOUR) {
      return isPublic(bytes.getInt(2));
    }
    boolean globalUnicast = (bytes.get(0) & 0xE0) == 0x20;
    return globalUnicast && bytes.getInt(0) != TEREDO;
  }

  private static boolean isPublic(int address) {
    return Arrays.stream(NOT_PUBLIC).noneMatch(net -> (address ^ net[0]) >>> (32 - net[1]) == 0);
  }
}
