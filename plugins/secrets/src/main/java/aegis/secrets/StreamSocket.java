package aegis.secrets;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;

/**
 * Presents two streams as a socket, so that the JDK's TLS can be layered on them. It opens no
 * socket, and closing it closes nothing: the caller owns the streams.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // It has no state of the base class.
final class StreamSocket extends Socket {
  private static final int MAX_PEEKED = 32;

  private final PushbackInputStream in;
  private final OutputStream out;
  private final Object reading = new Object();
  private volatile boolean outputShut;

  private final InputStream input =
      new InputStream() {
        @Override
        public int read() throws IOException {
          synchronized (reading) {
            peeked = Math.max(0, peeked - 1);
            return in.read();
          }
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          synchronized (reading) {
            // A PushbackInputStream would wait for more than the bytes that it has.
            int count = in.read(bytes, offset, peeked > 0 ? Math.min(length, peeked) : length);
            peeked = Math.max(0, peeked - Math.max(0, count));
            return count;
          }
        }
      };

  private int peeked;

  StreamSocket(InputStream in, OutputStream out) {
    super(Proxy.NO_PROXY);
    this.in = new PushbackInputStream(in, MAX_PEEKED);
    this.out = out;
  }

  /** Waits for the next byte, and leaves it to be read. A reader that comes meanwhile waits too. */
  int peek() throws IOException {
    synchronized (reading) {
      int next = in.read();
      if (next >= 0) {
        in.unread(next);
        peeked = Math.max(peeked, 1);
      }
      return next;
    }
  }

  /** Tells whether these bytes come next, and leaves them to be read. It stops at a difference. */
  boolean startsWith(byte[] expected) throws IOException {
    synchronized (reading) {
      byte[] seen = new byte[expected.length];
      int count = 0;
      boolean matches = true;
      while (matches && count < expected.length) {
        int next = in.read();
        matches = next == expected[count];
        if (next >= 0) {
          seen[count++] = (byte) next;
        }
      }
      in.unread(seen, 0, count);
      peeked = Math.max(peeked, count);
      return matches;
    }
  }

  @Override
  public InputStream getInputStream() {
    return input;
  }

  @Override
  public OutputStream getOutputStream() {
    return out;
  }

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public InetAddress getInetAddress() {
    return InetAddress.getLoopbackAddress();
  }

  @Override
  public int getPort() {
    return 0;
  }

  @Override
  public int getSoLinger() {
    return -1;
  }

  @Override
  public int getSoTimeout() {
    return 0;
  }

  @Override
  public void setSoTimeout(int millis) {}

  @Override
  public void shutdownInput() {}

  @Override
  public void shutdownOutput() throws IOException {
    outputShut = true;
    out.close();
  }

  @Override
  public boolean isOutputShutdown() {
    return outputShut;
  }

  @Override
  public void close() {}
}
