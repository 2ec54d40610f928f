package aegis.linux;

import com.sun.jna.LastErrorException;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalInt;

/** Finds the descriptor of one of this JVM's sockets, which Java does not tell. */
final class SocketDescriptors {
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int SOL_SOCKET = 1;
  private static final int SO_TYPE = 3;
  private static final int SOCK_STREAM = 1;
  private static final int SIZE_OF_ADDRESS = 128;

  private SocketDescriptors() {}

  /** No two TCP sockets have the same two ends. The caller sees to it that this one stays open. */
  static OptionalInt between(InetSocketAddress local, InetSocketAddress remote) {
    return Arrays.stream(
            Objects.requireNonNullElse(new File("/proc/self/fd").list(), new String[0]))
        .mapToInt(Integer::parseInt)
        .filter(fd -> joins(fd, local, remote))
        .findFirst();
  }

  private static boolean joins(int fd, InetSocketAddress local, InetSocketAddress remote) {
    try {
      int[] type = {0};
      LinuxSyscalls.call("getsockopt", fd, SOL_SOCKET, SO_TYPE, type, new int[] {Integer.BYTES});
      return type[0] == SOCK_STREAM
          && answers("getsockname", fd, local)
          && answers("getpeername", fd, remote);
    } catch (LastErrorException | UnknownHostException noConnectedSocket) {
      return false;
    }
  }

  /** Java reads an IPv4 address that is mapped into IPv6 as the plain one. */
  private static boolean answers(String call, int fd, InetSocketAddress expected)
      throws UnknownHostException {
    byte[] raw = new byte[SIZE_OF_ADDRESS];
    LinuxSyscalls.call(call, fd, raw, new int[] {raw.length});
    int family = ByteBuffer.wrap(raw).order(ByteOrder.nativeOrder()).getChar(0);
    if (family != AF_INET && family != AF_INET6) {
      return false;
    }
    byte[] address =
        family == AF_INET ? Arrays.copyOfRange(raw, 4, 8) : Arrays.copyOfRange(raw, 8, 24);
    int port = ByteBuffer.wrap(raw).getChar(2);
    return expected.equals(new InetSocketAddress(InetAddress.getByAddress(address), port));
  }
}
