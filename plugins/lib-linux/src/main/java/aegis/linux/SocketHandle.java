package aegis.linux;

import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

/**
 * One TCP socket of this JVM, identified by its cookie: a number that the kernel gives to no other
 * socket (SO_COOKIE, Linux 4.12). A descriptor's number is reused after a close, so callers check
 * {@link #isOpen} before each use of {@link #descriptor}.
 *
 * <p>{@link aegis.spi.Connection.Tap} names a socket only by its addresses, and Java reveals no
 * descriptor without {@code --add-opens}, so {@code /proc/self/fd} supplies the numbers to try. The
 * listing is not trusted. A candidate is never duplicated, because closing a duplicate of a file
 * would release this process's locks on that file.
 */
final class SocketHandle {
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int SOL_SOCKET = 1;
  private static final int SO_PROTOCOL = 38;
  private static final int SO_COOKIE = 57;
  private static final int IPPROTO_TCP = 6;
  private static final int SIZE_OF_SOCKADDR_STORAGE = 128;

  /** The kernel never gives out this cookie. */
  private static final long NO_COOKIE = 0;

  /** Bound directly, because the cookie is read for every frame. */
  private static final class Direct {
    static {
      Native.register(Direct.class, Platform.C_LIBRARY_NAME);
    }

    private Direct() {}

    static native int getsockopt(int fd, int level, int option, long[] value, int[] size);
  }

  private final int descriptor;
  private final long cookie;

  private SocketHandle(int descriptor, long cookie) {
    this.descriptor = descriptor;
    this.cookie = cookie;
  }

  /** Finds the TCP socket with these two ends. No other open socket can have both. */
  static Optional<SocketHandle> find(InetSocketAddress local, InetSocketAddress remote) {
    String[] numbers = Objects.requireNonNullElse(new File("/proc/self/fd").list(), new String[0]);
    for (String number : numbers) {
      int fd = Integer.parseInt(number);
      SocketHandle candidate = new SocketHandle(fd, option(fd, SO_COOKIE));
      // Other threads close and open descriptors meanwhile. If the cookie is the same before and
      // after, then both addresses were read from one socket.
      if (candidate.cookie != NO_COOKIE && connects(fd, local, remote) && candidate.isOpen()) {
        return Optional.of(candidate);
      }
    }
    return Optional.empty();
  }

  /** Tells whether the descriptor still refers to the socket that was found. */
  boolean isOpen() {
    return option(descriptor, SO_COOKIE) == cookie;
  }

  int descriptor() {
    return descriptor;
  }

  /** Returns a socket option, or 0 on failure. An int fills the low half, on little-endian CPUs. */
  private static long option(int fd, int name) {
    long[] value = {0};
    return Direct.getsockopt(fd, SOL_SOCKET, name, value, new int[] {Long.BYTES}) < 0
        ? 0
        : value[0];
  }

  private static boolean connects(int fd, InetSocketAddress local, InetSocketAddress remote) {
    try {
      return option(fd, SO_PROTOCOL) == IPPROTO_TCP
          && hasAddress("getsockname", fd, local)
          && hasAddress("getpeername", fd, remote);
    } catch (LastErrorException | UnknownHostException notConnected) {
      return false;
    }
  }

  /** Java reads an IPv4 address that is mapped into IPv6 as the plain IPv4 address. */
  private static boolean hasAddress(String call, int fd, InetSocketAddress expected)
      throws UnknownHostException {
    byte[] raw = new byte[SIZE_OF_SOCKADDR_STORAGE];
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
