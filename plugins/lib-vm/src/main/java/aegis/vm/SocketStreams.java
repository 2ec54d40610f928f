package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;

/**
 * A connected socket as two streams. The streams from {@code Channels} share a lock, so a blocked
 * read would block writes.
 */
public final class SocketStreams implements Closeable {
  private static final int BUFFER = 1 << 16;

  private final SocketChannel socket;
  private final InputStream in = new BufferedInputStream(new Incoming(), BUFFER);
  private final OutputStream out = new Outgoing();

  public SocketStreams(SocketChannel socket) {
    this.socket = socket;
  }

  public InputStream in() {
    return in;
  }

  public OutputStream out() {
    return out;
  }

  /** Returns the next line of a text protocol, without its line ending. */
  public String readLine() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0 || line.size() == BUFFER) {
        throw new ProtocolException("the monitor's answer is cut off, or too long");
      }
      line.write(next);
    }
    return line.toString(UTF_8).stripTrailing();
  }

  @Override
  public void close() {
    closeQuietly(socket);
  }

  static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // Linux releases the descriptor even if close() fails.
    }
  }

  private final class Incoming extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    /**
     * A monitor that dies with unread bytes resets the socket. That is treated as the end of the
     * stream.
     */
    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      try {
        return socket.read(ByteBuffer.wrap(bytes, offset, length));
      } catch (SocketException | ClosedChannelException disconnected) {
        return -1;
      }
    }
  }

  private final class Outgoing extends OutputStream {
    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (ByteBuffer rest = ByteBuffer.wrap(bytes, offset, length); rest.hasRemaining(); ) {
        socket.write(rest);
      }
    }
  }
}
