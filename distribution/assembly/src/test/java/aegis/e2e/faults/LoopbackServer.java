package aegis.e2e.faults;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** The endpoint that tools are granted. It holds each connection until the other side ends it. */
final class LoopbackServer implements Closeable {
  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final AtomicLong accepted = new AtomicLong();

  LoopbackServer(Executor threads) throws IOException {
    threads.execute(() -> acceptOne(threads));
  }

  private void acceptOne(Executor threads) {
    try (Socket socket = listener.accept()) {
      accepted.incrementAndGet();
      threads.execute(() -> acceptOne(threads));
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
    } catch (IOException closed) {
      // The host reset the connection, or the test is over.
    }
  }

  int port() {
    return listener.getLocalPort();
  }

  long accepted() {
    return accepted.get();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
