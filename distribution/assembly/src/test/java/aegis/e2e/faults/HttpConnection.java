package aegis.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;

/**
 * One HTTP/1.1 connection. Unlike the JDK's clients it can leave a response unread, never repeats a
 * request, and closes its socket when told to.
 */
final class HttpConnection implements Closeable {
  record Response(int status, Map<String, String> headers, String body) {}

  private final URI url;
  private final String token;
  private final Socket socket;
  private final InputStream in;

  HttpConnection(URI url, String token) throws IOException {
    this.url = url;
    this.token = token;
    socket = new Socket(url.getHost(), url.getPort());
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) Timing.MAX_WAIT.multipliedBy(2).toMillis());
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** Sends a request, whose body must be ASCII. */
  void send(String method, Map<String, String> headers, String body) throws IOException {
    StringBuilder request = new StringBuilder(method + " " + url.getPath() + " HTTP/1.1\r\n");
    Map<String, String> all = new TreeMap<>(headers);
    all.put("Host", url.getAuthority());
    all.put("Authorization", "Bearer " + token);
    all.put("Accept", "application/json, text/event-stream");
    all.put("Content-Type", "application/json");
    all.put("Content-Length", Integer.toString(body.length()));
    all.forEach((name, value) -> request.append(name).append(": ").append(value).append("\r\n"));
    socket.getOutputStream().write(request.append("\r\n").append(body).toString().getBytes(UTF_8));
  }

  /** Tells how many bytes have arrived and are unread. */
  int unread() throws IOException {
    return in.available();
  }

  Response receive() throws IOException {
    int status = Integer.parseInt(line().split(" ", -1)[1]);
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String line = line(); !line.isEmpty(); line = line()) {
      String[] header = line.split(":", 2);
      headers.put(header[0], header[1].strip());
    }
    if (!headers.containsKey("Transfer-Encoding")) {
      int length = Integer.parseInt(headers.getOrDefault("Content-Length", "0"));
      return new Response(status, headers, text(length));
    }
    StringBuilder body = new StringBuilder();
    for (int length = -1; length != 0; line()) {
      length = Integer.parseInt(line(), 16);
      body.append(text(length));
    }
    return new Response(status, headers, body.toString());
  }

  private String text(int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length) {
      throw new EOFException();
    }
    return new String(bytes, UTF_8);
  }

  private String line() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.write(next);
    }
    return line.toString(UTF_8).strip();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
