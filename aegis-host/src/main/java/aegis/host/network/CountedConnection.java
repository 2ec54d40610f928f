package aegis.host.network;

import aegis.spi.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a tool's, from before it is dialled until it is closed. It counts its bytes.
 */
final class CountedConnection implements Connection, Dialer.Sockets {
  private final Consumer<CountedConnection> onClose;
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private @Nullable Socket socket;
  private boolean closed;
  private boolean tapped;

  /** Cached, since Java asks the kernel each time. Only the reading thread uses it. */
  private @Nullable InetSocketAddress local;

  private final InputStream input =
      new InputStream() {
        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          int count = socket().getInputStream().read(bytes, offset, length);
          received.addAndGet(Math.max(0, count));
          return count;
        }
      };

  private final OutputStream output =
      new OutputStream() {
        @Override
        public void write(int b) throws IOException {
          write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          sent.addAndGet(length);
          socket().getOutputStream().write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
          Socket open = socket();
          if (!open.isOutputShutdown()) {
            open.shutdownOutput();
          }
        }
      };

  CountedConnection(Consumer<CountedConnection> onClose) {
    this.onClose = onClose;
  }

  @Override
  public synchronized Socket next() throws IOException {
    socket = closed ? null : new Socket(Proxy.NO_PROXY);
    return socket();
  }

  private synchronized Socket socket() throws IOException {
    if (socket == null) {
      throw new SocketException("the connection is closed");
    }
    return socket;
  }

  long sent() {
    return sent.get();
  }

  long received() {
    return received.get();
  }

  @Override
  public InputStream input() {
    return input;
  }

  @Override
  public int read(Tap tap) throws IOException {
    Socket open = beginTap();
    int count;
    try {
      if (local == null) {
        local = (InetSocketAddress) open.getLocalSocketAddress();
      }
      count = tap.take(local, (InetSocketAddress) open.getRemoteSocketAddress());
    } finally {
      endTap(open);
    }
    received.addAndGet(Math.max(0, count));
    return count;
  }

  private synchronized Socket beginTap() throws IOException {
    Socket open = socket();
    tapped = true;
    return open;
  }

  private synchronized void endTap(Socket open) throws IOException {
    tapped = false;
    if (closed) {
      open.close();
      throw new SocketException("the connection is closed");
    }
  }

  @Override
  public OutputStream output() {
    return output;
  }

  @Override
  public void close() {
    try {
      closeSocket();
    } catch (IOException alreadyBroken) {
      // The descriptor is freed all the same.
    }
    onClose.accept(this);
  }

  /**
   * While a tap uses the descriptor it stays open, or its number could be reused for another
   * socket.
   */
  private synchronized void closeSocket() throws IOException {
    Socket open = socket;
    socket = null;
    closed = true;
    if (open != null && tapped) {
      open.shutdownInput();
      open.shutdownOutput();
    } else if (open != null) {
      open.close();
    }
  }
}
