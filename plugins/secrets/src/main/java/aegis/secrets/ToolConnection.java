package aegis.secrets;

import aegis.spi.Connection;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.List;

/** The connection that the rung gets, and the socket at its other end. */
final class ToolConnection implements Connection {
  private final Connection server;
  private final List<Closeable> ends;
  private final InputStream input;
  private final OutputStream output;
  private final StreamSocket socket;

  /** Takes the real connection, to close with this one. */
  ToolConnection(Connection server) throws IOException {
    this.server = server;
    Pipe up = Pipe.open();
    Pipe down;
    try {
      down = Pipe.open();
    } catch (IOException e) {
      closeAll(List.of(up.source(), up.sink()));
      throw e;
    }
    // The sources first, so that a reader takes this for a break and not for a clean end.
    ends = List.of(down.source(), up.source(), down.sink(), up.sink());
    input = Channels.newInputStream(down.source());
    output = Channels.newOutputStream(up.sink());
    socket =
        new StreamSocket(
            Channels.newInputStream(up.source()), Channels.newOutputStream(down.sink()));
  }

  StreamSocket socket() {
    return socket;
  }

  @Override
  public InputStream input() {
    return input;
  }

  @Override
  public OutputStream output() {
    return output;
  }

  @Override
  public void close() {
    closeAll(ends);
    server.close();
  }

  private static void closeAll(List<Closeable> all) {
    for (Closeable end : all) {
      try {
        end.close();
      } catch (IOException broken) {
        // The descriptor is freed all the same.
      }
    }
  }
}
