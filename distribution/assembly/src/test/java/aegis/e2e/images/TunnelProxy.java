package aegis.e2e.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.TestCommand;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;

/** An HTTP proxy to one port of loopback, which can hold up or cut off a long download. */
@SuppressWarnings("FutureReturnValueIgnored") // Its threads end by failing on a closed socket.
final class TunnelProxy implements AutoCloseable {
  private static final int LONG_DOWNLOAD_BYTES = 200_000;

  /** The first line of each request. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  /** Is asked in the middle of each long download, and may block. False cuts that off. */
  volatile BooleanSupplier goesOn = () -> true;

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  TunnelProxy(int port) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            threads.submit(() -> tunnel(client, port));
          }
        });
  }

  /** Makes a command use this proxy. */
  TestCommand usedBy(TestCommand command) {
    return command
        .env("https_proxy", "http://127.0.0.1:" + listener.getLocalPort())
        .env("no_proxy", "none.invalid");
  }

  private long tunnel(Socket client, int port) throws IOException {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
      // The client sends no more until it has the answer, so the reader takes nothing of the
      // tunnel's.
      BufferedReader head =
          new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      requests.add(head.lines().takeWhile(line -> !line.isEmpty()).toList().get(0));
      OutputStream out = client.getOutputStream();
      out.write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
      threads.submit(
          () -> {
            try (server) {
              return client.getInputStream().transferTo(server.getOutputStream());
            }
          });
      InputStream in = server.getInputStream();
      byte[] buffer = new byte[8192];
      long total = 0;
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        if (total < LONG_DOWNLOAD_BYTES
            && total + count >= LONG_DOWNLOAD_BYTES
            && !goesOn.getAsBoolean()) {
          break;
        }
        total += count;
        out.write(buffer, 0, count);
      }
      return total;
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
