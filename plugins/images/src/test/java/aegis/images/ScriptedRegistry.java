package aegis.images;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Serves one image in plain HTTP on loopback, unless a script answers the request first. */
final class ScriptedRegistry implements AutoCloseable {
  record Request(String path, String headers) {}

  interface Script {
    /** Returns a whole reply, or null for the usual one. */
    byte[] answer(Request request);
  }

  private static final int TLS_HANDSHAKE = 0x16;

  final List<Request> requests = new CopyOnWriteArrayList<>();
  volatile Script script = request -> null;

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final TestImage image;

  ScriptedRegistry(TestImage image) throws IOException {
    this.image = image;
    new Thread(this::serve).start();
  }

  String address() {
    return "localhost:" + listener.getLocalPort();
  }

  static byte[] reply(int status, String header, byte[] body) {
    String head =
        "HTTP/1.1 %d X\r\n%s\r\nContent-Length: %d\r\n\r\n".formatted(status, header, body.length);
    return (head + new String(body, ISO_8859_1)).getBytes(ISO_8859_1);
  }

  static byte[] reply(int status, byte[] body) {
    return reply(status, "Connection: close", body);
  }

  private void serve() {
    while (!listener.isClosed()) {
      try (Socket socket = listener.accept()) {
        BufferedReader in =
            new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
        socket
            .getOutputStream()
            .write(in.read() == TLS_HANDSHAKE ? reply(400, new byte[0]) : answer(in));
      } catch (IOException | UncheckedIOException closed) {
        // The client has hung up, or the test is over.
      }
    }
  }

  private byte[] answer(BufferedReader in) {
    String head = in.lines().takeWhile(line -> !line.isEmpty()).collect(Collectors.joining("\n"));
    Request request = new Request(head.split(" ", -1)[1], head);
    requests.add(request);
    String name = request.path().substring(request.path().lastIndexOf('/') + 1);
    byte[] blob = image.blobs.get(name.equals("latest") ? image.index : name);
    return Objects.requireNonNullElse(
        script.answer(request), blob == null ? reply(404, new byte[0]) : reply(200, blob));
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
