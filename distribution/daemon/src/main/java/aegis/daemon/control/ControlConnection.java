package aegis.daemon.control;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.attribute.UserPrincipal;
import java.util.Arrays;
import jdk.net.ExtendedSocketOptions;

/** One end of a connection to a control socket. One thread receives, and any may send. */
public final class ControlConnection implements AutoCloseable {
  private static final int CHUNK_BYTES = 64 << 10;

  private final SocketChannel socket;
  private final DataInputStream in;

  ControlConnection(SocketChannel socket) {
    this.socket = socket;
    // On Java 17, the streams of Channels share a lock, so that a write would wait for a read.
    in =
        new DataInputStream(
            new BufferedInputStream(
                new InputStream() {
                  @Override
                  public int read() throws IOException {
                    byte[] one = new byte[1];
                    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
                  }

                  @Override
                  public int read(byte[] bytes, int offset, int length) throws IOException {
                    return socket.read(ByteBuffer.wrap(bytes, offset, length));
                  }
                }));
  }

  /** Tells whether the other end is a process of this user's. */
  boolean belongsTo(UserPrincipal user) throws IOException {
    return socket.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(user);
  }

  public ControlFrame receive() throws IOException {
    return ControlFrame.read(in);
  }

  public synchronized void send(ControlFrame frame) throws IOException {
    for (ByteBuffer bytes = ByteBuffer.wrap(frame.encoded()); bytes.hasRemaining(); ) {
      socket.write(bytes);
    }
  }

  /** Returns a stream that sends frames of this type. */
  public OutputStream stream(ControlFrame.Type type) {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int at = offset; at < offset + length; at += CHUNK_BYTES) {
          send(
              new ControlFrame(
                  type,
                  Arrays.copyOfRange(bytes, at, Math.min(at + CHUNK_BYTES, offset + length))));
        }
      }
    };
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // The descriptor is released all the same.
    }
  }
}
