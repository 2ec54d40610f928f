package aegis.secrets;

import aegis.secrets.Http2Peer.Frame;
import aegis.spi.secrets.SecretInterceptor;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2Headers;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Relays HTTP/2 frame by frame. A request's headers pass the same rules as in HTTP/1, and replies
 * are masked. Masking keeps lengths, so the windows of the two ends stay in step.
 */
final class Http2Relay {
  /** Bounds the masks that are kept for one connection. */
  private static final int MAX_STREAMS = 128;

  private static final int SETTING_BYTES = 6;
  private static final short ENABLE_PUSH = 2;
  private static final short MAX_CONCURRENT_STREAMS = 3;
  private static final short INITIAL_WINDOW_SIZE = 4;
  private static final short MAX_HEADER_LIST_SIZE = 6;
  private static final int NO_ERROR = 0;
  private static final int REFUSED_STREAM = 7;
  private static final int CANCEL = 8;

  /** A stream that the server knows of, and that is open in at least one direction. */
  private static final class OpenStream {
    volatile boolean requestEnded;
    volatile boolean replyEnded;

    /** Only the thread that reads the server uses this. */
    @Nullable Http2Body body;
  }

  private final Http2Peer tool;
  private final Http2Peer server;
  private final SecretInterceptor.ConnectionPolicy policy;
  private final SecretEncodings encodings;
  private final RequestRewriter rewriter;
  private final ReplyMasker masker;
  private final Map<Integer, OpenStream> streams = new ConcurrentHashMap<>();

  /** The first frame to the tool must be the server's settings. */
  private final CountDownLatch greeted = new CountDownLatch(1);

  private int lastStream;

  Http2Relay(
      Http2Peer tool,
      Http2Peer server,
      SecretInterceptor.ConnectionPolicy policy,
      SecretEncodings encodings,
      boolean encrypted) {
    this.tool = tool;
    this.server = server;
    this.policy = policy;
    this.encodings = encodings;
    rewriter = new RequestRewriter(policy, encrypted);
    masker = new ReplyMasker(encodings);
  }

  /** Passes on what follows the tool's preface. */
  void carryRequests() throws IOException, InterruptedException {
    server.writePreface();
    for (Frame frame = tool.read(); frame != null; frame = tool.read()) {
      OpenStream stream = streams.get(frame.stream());
      switch (frame.type()) {
        case Http2Peer.HEADERS -> request(frame, stream);
        case Http2Peer.SETTINGS -> server.write(settings(frame, ENABLE_PUSH, 0));
        case Http2Peer.PING, Http2Peer.GOAWAY -> server.write(frame);
        case Http2Peer.DATA -> {
          if (stream == null) {
            greeted.await();
            giveBackWindow(tool, frame);
          } else {
            requestEnds(frame, stream);
            server.write(frame);
          }
        }
        case Http2Peer.RESET -> {
          if (streams.remove(frame.stream()) != null) {
            server.write(frame);
          }
        }
        case Http2Peer.WINDOW_UPDATE -> {
          if (stream != null || frame.stream() == 0) {
            server.write(frame);
          }
        }
        default -> requireIgnorable(frame);
      }
    }
    server.endOutput();
  }

  /** Priorities and extensions are dropped. */
  private static void requireIgnorable(Frame frame) throws ProtocolException {
    if (frame.type() == Http2Peer.PUSH_PROMISE || frame.type() == Http2Peer.CONTINUATION) {
      throw new ProtocolException("an unexpected frame");
    }
  }

  /** Data that is dropped has still used up the sender's window for the connection. */
  private static void giveBackWindow(Http2Peer sender, Frame dropped) throws IOException {
    if (dropped.payload().length > 0) {
      sender.writeNumber(Http2Peer.WINDOW_UPDATE, 0, dropped.payload().length);
    }
  }

  /** Keeps the settings that concern only the two ends, and puts an upper bound on one. */
  private static Frame settings(Frame frame, short bounded, int max) throws ProtocolException {
    if (frame.payload().length % SETTING_BYTES != 0) {
      throw new ProtocolException("malformed settings");
    }
    if (frame.has(Http2Peer.ACK)) {
      return new Frame(Http2Peer.SETTINGS, Http2Peer.ACK, 0, new byte[0]);
    }
    Map<Short, Integer> kept = new TreeMap<>();
    for (ByteBuffer given = ByteBuffer.wrap(frame.payload()); given.hasRemaining(); ) {
      kept.put(given.getShort(), given.getInt());
    }
    kept.keySet()
        .retainAll(Set.of(MAX_CONCURRENT_STREAMS, INITIAL_WINDOW_SIZE, MAX_HEADER_LIST_SIZE));
    kept.merge(
        bounded, max, (given, bound) -> Integer.compareUnsigned(given, bound) < 0 ? given : bound);
    ByteBuffer payload = ByteBuffer.allocate(kept.size() * SETTING_BYTES);
    kept.forEach((key, value) -> payload.putShort(key).putInt(value));
    return new Frame(Http2Peer.SETTINGS, 0, 0, payload.array());
  }

  private void request(Frame frame, @Nullable OpenStream known)
      throws IOException, InterruptedException {
    Http2Headers headers = tool.readHeaders(frame);
    boolean ends = frame.has(Http2Peer.END_STREAM);
    if (known != null) {
      // Trailers get no secret.
      requestEnds(frame, known);
      server.writeHeaders(frame.stream(), ordinaryFields(headers), ends);
      return;
    }
    if (frame.stream() <= lastStream) {
      return;
    }
    lastStream = frame.stream();
    if (streams.size() >= MAX_STREAMS) {
      greeted.await();
      tool.writeNumber(Http2Peer.RESET, frame.stream(), REFUSED_STREAM);
      return;
    }
    try {
      List<Map.Entry<String, String>> rewritten = rewrite(headers);
      OpenStream stream = new OpenStream();
      stream.requestEnded = ends;
      streams.put(frame.stream(), stream);
      server.writeHeaders(frame.stream(), rewritten, ends);
    } catch (HttpDenial denial) {
      greeted.await();
      deny(frame.stream(), denial, isGrpc(headers), ends);
    }
  }

  private static List<Map.Entry<String, String>> ordinaryFields(Http2Headers headers) {
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    for (Map.Entry<CharSequence, CharSequence> field : headers) {
      if (!field.getKey().toString().startsWith(":")) {
        fields.add(Map.entry(field.getKey().toString(), field.getValue().toString()));
      }
    }
    return fields;
  }

  private static boolean isGrpc(Http2Headers headers) {
    return String.valueOf(headers.get("content-type")).matches("(?i)application/grpc([+;].*)?");
  }

  private List<Map.Entry<String, String>> rewrite(Http2Headers headers)
      throws HttpDenial, IOException {
    String path = Objects.toString(headers.path(), "");
    HttpRequest request;
    try {
      request =
          new DefaultHttpRequest(
              HttpVersion.HTTP_1_1,
              HttpMethod.valueOf(Objects.toString(headers.method(), "")),
              path);
      ordinaryFields(headers)
          .forEach(field -> request.headers().add(field.getKey(), field.getValue()));
      String authority = Objects.toString(headers.authority(), "");
      if (!authority.isEmpty() && !request.headers().contains("host", authority, true)) {
        request.headers().add("host", authority);
      }
    } catch (IllegalArgumentException malformed) {
      throw RequestRewriter.notHttp();
    }
    if (!path.matches("[!-~]*") || request.headers().contains("upgrade")) {
      throw RequestRewriter.notHttp();
    }
    boolean wantsTrailers = request.headers().contains("te");
    rewriter.charge(rewriter.apply(request));
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    fields.add(Map.entry(":method", request.method().name()));
    fields.add(
        Map.entry(
            ":scheme",
            "http".contentEquals(Objects.toString(headers.scheme(), "")) ? "http" : "https"));
    fields.add(Map.entry(":authority", request.headers().get("host")));
    fields.add(Map.entry(":path", path));
    if (wantsTrailers) {
      request.headers().set("te", "trailers");
    }
    if (isGrpc(headers)) {
      request.headers().set("grpc-accept-encoding", "identity");
    }
    fields.addAll(request.headers().remove("host").entries());
    return fields;
  }

  /** The reason goes in a header, since a body would take from a window that the server counts. */
  private void deny(int stream, HttpDenial denial, boolean isGrpc, boolean requestEnded)
      throws IOException {
    policy.refused(denial.reason(), denial.fix());
    String reason = "aegis: " + denial.reason();
    tool.writeHeaders(
        stream,
        isGrpc
            ? List.of(
                Map.entry(":status", "200"),
                Map.entry("content-type", "application/grpc"),
                Map.entry("grpc-status", denial.grpcStatus()),
                Map.entry("grpc-message", reason.replace("%", "%25")))
            : List.of(
                Map.entry(":status", Integer.toString(denial.status())),
                Map.entry("aegis-reason", reason)),
        true);
    if (!requestEnded) {
      tool.writeNumber(Http2Peer.RESET, stream, NO_ERROR);
    }
  }

  private void requestEnds(Frame frame, OpenStream stream) {
    if (frame.has(Http2Peer.END_STREAM)) {
      stream.requestEnded = true;
      forgetIfClosed(frame, stream);
    }
  }

  private void replyEnds(Frame frame, OpenStream stream) {
    if (frame.has(Http2Peer.END_STREAM)) {
      stream.replyEnded = true;
      forgetIfClosed(frame, stream);
    }
  }

  private void forgetIfClosed(Frame frame, OpenStream stream) {
    if (stream.requestEnded && stream.replyEnded) {
      streams.remove(frame.stream());
    }
  }

  void carryReplies() throws IOException {
    try {
      for (Frame frame = server.read(); frame != null; frame = server.read()) {
        reply(frame);
        greeted.countDown();
      }
    } finally {
      greeted.countDown();
    }
    tool.endOutput();
  }

  private void reply(Frame frame) throws IOException {
    OpenStream stream = streams.get(frame.stream());
    switch (frame.type()) {
      case Http2Peer.HEADERS -> {
        // The block is decoded in any case, since later ones refer to it.
        Http2Headers headers = server.readHeaders(frame);
        if (stream != null) {
          replyHeaders(frame, headers, stream);
        }
      }
      case Http2Peer.DATA -> replyData(frame, stream);
      case Http2Peer.SETTINGS -> tool.write(settings(frame, MAX_CONCURRENT_STREAMS, MAX_STREAMS));
      case Http2Peer.RESET -> {
        streams.remove(frame.stream());
        tool.write(cut(frame, Integer.BYTES));
      }
      case Http2Peer.WINDOW_UPDATE -> tool.write(cut(frame, Integer.BYTES));
      case Http2Peer.PING, Http2Peer.GOAWAY -> tool.write(cut(frame, Long.BYTES));
      default -> requireIgnorable(frame);
    }
  }

  /** Leaves out any free text, such as that of GOAWAY. */
  private static Frame cut(Frame frame, int length) {
    return new Frame(
        frame.type(), frame.flags(), frame.stream(), Arrays.copyOf(frame.payload(), length));
  }

  private void replyHeaders(Frame frame, Http2Headers headers, OpenStream stream)
      throws IOException {
    List<Map.Entry<String, String>> fields = new ArrayList<>();
    if (stream.body != null) {
      tool.writeData(frame.stream(), stream.body.next(new byte[0], true), false);
    } else {
      String status = String.valueOf(headers.status());
      if (!status.matches("\\d{3}") || !isPlain(headers, "content-encoding")) {
        streams.remove(frame.stream());
        deny(frame.stream(), ReplyMasker.encoded(), isGrpc(headers), stream.requestEnded);
        server.writeNumber(Http2Peer.RESET, frame.stream(), CANCEL);
        return;
      }
      fields.add(Map.entry(":status", status));
      stream.body = status.startsWith("1") ? null : new Http2Body(encodings, isGrpc(headers));
    }
    ordinaryFields(headers)
        .forEach(
            field ->
                fields.add(Map.entry(masker.text(field.getKey()), masker.text(field.getValue()))));
    replyEnds(frame, stream);
    tool.writeHeaders(frame.stream(), fields, frame.has(Http2Peer.END_STREAM));
  }

  private static boolean isPlain(Http2Headers headers, String name) {
    return headers.getAll(name).stream()
        .allMatch(value -> value.toString().matches("(?i)|identity"));
  }

  private void replyData(Frame frame, @Nullable OpenStream stream) throws IOException {
    byte[] content = frame.content();
    if (stream == null || stream.body == null) {
      giveBackWindow(server, frame);
      return;
    }
    boolean ends = frame.has(Http2Peer.END_STREAM);
    byte[] settled;
    try {
      settled = stream.body.next(content, ends);
    } catch (ProtocolException compressed) {
      policy.refused(ReplyMasker.encoded().reason(), "");
      throw compressed;
    }
    if (frame.has(Http2Peer.PADDED)) {
      // Padding counts against the window, so the tool must get as much as the server sent.
      byte[] padding = new byte[frame.payload().length - content.length];
      padding[0] = frame.payload()[0];
      tool.write(new Frame(Http2Peer.DATA, Http2Peer.PADDED, frame.stream(), padding));
    }
    replyEnds(frame, stream);
    tool.writeData(frame.stream(), settled, ends);
  }
}
