package aegis.spi;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;

/** A TCP connection that the host made for a tool. One thread may read while another writes. */
public interface Connection extends Closeable {
  /** A rung's own way to take bytes from a socket of this JVM, such as {@code splice(2)}. */
  @FunctionalInterface
  interface Tap {
    /**
     * Waits for the TCP socket with these two ends, and takes some of what it has received. The
     * socket is the same each time, and is sure to be open only until this returns.
     *
     * @return the number of bytes taken, -1 at their end, or 0 if this way does not work
     */
    int take(InetSocketAddress local, InetSocketAddress remote) throws IOException;
  }

  /** Returns what the server sends. It ends when the server has closed its sending half. */
  InputStream input();

  /**
   * Reads once through a {@link Tap}, in place of {@link #input}, so that a large reply need not be
   * copied. No rung has to use this.
   *
   * @return what the tap returned, or 0 without calling it if the host has to see the bytes. After
   *     0, go on with {@link #input}.
   * @throws IOException also if the connection was closed meanwhile; drop what the tap took
   */
  default int read(Tap tap) throws IOException {
    return 0;
  }

  /** Returns the stream to the server, unbuffered. Closing it closes only the sending half. */
  OutputStream output();

  /** Closes both halves, and fails a read or write that is waiting. Closing again does nothing. */
  @Override
  void close();
}
