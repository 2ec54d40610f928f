package aegis.spi;

import java.io.Closeable;
import java.io.InputStream;
import java.io.OutputStream;

/** A TCP connection that the host made for a tool. One thread may read while another writes. */
public interface Connection extends Closeable {
  /** Returns what the server sends. It ends when the server has closed its sending half. */
  InputStream input();

  /** Returns the way to the server, unbuffered. Closing it closes only the sending half. */
  OutputStream output();

  /** Closes both halves, and fails a read or write that is waiting. Closing again does nothing. */
  @Override
  void close();
}
