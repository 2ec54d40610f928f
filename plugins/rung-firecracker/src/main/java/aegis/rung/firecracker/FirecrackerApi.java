package aegis.rung.firecracker;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.vm.SocketStreams;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A client for Firecracker's API. That is HTTP/1.1 on a Unix socket, which the JDK's client does
 * not support.
 */
final class FirecrackerApi {
  private static final Pattern SUCCESS = Pattern.compile("HTTP/1\\.[01] 20[04]\\b.*");
  private static final Pattern LENGTH = Pattern.compile("(?i)content-length: *(\\d{1,5})");

  private final SocketStreams socket;

  FirecrackerApi(SocketStreams socket) {
    this.socket = socket;
  }

  void send(List<FirecrackerRequests.Request> requests) throws IOException {
    for (FirecrackerRequests.Request request : requests) {
      send(request);
    }
  }

  private void send(FirecrackerRequests.Request request) throws IOException {
    String methodAndPath = request.method() + " " + request.path();
    String body = JSON.std.asString(request.body());
    String head =
        methodAndPath
            + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ";
    socket.out().write((head + body.getBytes(UTF_8).length + "\r\n\r\n" + body).getBytes(UTF_8));
    String status = socket.readLine();
    int length = 0;
    for (String header = socket.readLine(); !header.isEmpty(); header = socket.readLine()) {
      Matcher given = LENGTH.matcher(header);
      if (given.matches()) {
        length = Integer.parseInt(given.group(1));
      }
    }
    String reply = new String(socket.in().readNBytes(length), UTF_8);
    if (!SUCCESS.matcher(status).matches()) {
      throw new IOException(
          "Firecracker refused " + methodAndPath + ": " + (reply.isEmpty() ? status : reply));
    }
  }
}
