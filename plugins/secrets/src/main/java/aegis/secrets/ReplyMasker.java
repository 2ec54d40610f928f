package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.Map;

/** Makes masked copies of the parts of one connection's replies. */
final class ReplyMasker {
  private final SecretMask mask;

  ReplyMasker(SecretEncodings encodings) {
    mask = new SecretMask(encodings);
  }

  /** Refuses a reply whose body is encoded so that it cannot be searched for secrets. */
  HttpResponse head(HttpResponse reply, boolean mayUpgrade) throws HttpDenial {
    if (HeadLimits.areExceededBy(reply)) {
      throw new HttpDenial(502, "the server's reply" + HeadLimits.EXCEEDED, "");
    }
    if (reply.decoderResult().isFailure()) {
      throw new HttpDenial(502, "the server's reply is not well-formed HTTP/1", "");
    }
    boolean isPlainWebSocket =
        mayUpgrade
            && reply.headers().contains("Upgrade", "websocket", true)
            && !reply.headers().contains("Sec-WebSocket-Extensions");
    if ((reply.status().code() == HttpResponseStatus.SWITCHING_PROTOCOLS.code()
            && !isPlainWebSocket)
        || !isAbsentOr(reply, "Content-Encoding", "identity")
        || !isAbsentOr(reply, "Transfer-Encoding", "chunked")) {
      throw encoded();
    }
    HttpResponseStatus status =
        new HttpResponseStatus(reply.status().code(), mask.whole(reply.status().reasonPhrase()));
    HttpResponse copy = new DefaultHttpResponse(reply.protocolVersion(), status);
    copy(reply.headers(), copy.headers());
    return copy;
  }

  static HttpDenial encoded() {
    return new HttpDenial(502, "the server's reply has an encoding that could hide a secret", "");
  }

  /** Masks a text that stands alone, while no body is under way. */
  String text(String text) {
    return mask.whole(text);
  }

  private static boolean isAbsentOr(HttpResponse reply, String header, String plain) {
    return reply.headers().getAll(header).stream()
        .allMatch(value -> value.isEmpty() || value.equalsIgnoreCase(plain));
  }

  HttpContent content(HttpContent part) {
    String text = part.content().toString(ISO_8859_1);
    if (!(part instanceof LastHttpContent last)) {
      return new DefaultHttpContent(Unpooled.wrappedBuffer(mask.next(text, false)));
    }
    LastHttpContent copy =
        new DefaultLastHttpContent(Unpooled.wrappedBuffer(mask.next(text, true)));
    copy(last.trailingHeaders(), copy.trailingHeaders());
    return copy;
  }

  private void copy(HttpHeaders from, HttpHeaders to) {
    for (Map.Entry<String, String> header : from) {
      to.add(mask.whole(header.getKey()), mask.whole(header.getValue()));
    }
  }
}
