package aegis.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;

/** Why a request or a reply is not passed on. The reason holds nothing that either side sent. */
final class HttpDenial extends Exception {
  private static final long serialVersionUID = 1L;

  private final int status;
  private final String reason;
  private final String fix;

  HttpDenial(int status, String reason, String fix) {
    super(reason);
    this.status = status;
    this.reason = reason;
    this.fix = fix;
  }

  int status() {
    return status;
  }

  /** Returns the gRPC status: RESOURCE_EXHAUSTED, UNAVAILABLE or PERMISSION_DENIED. */
  String grpcStatus() {
    return status == 429 ? "8" : status == 502 ? "14" : "7";
  }

  String reason() {
    return reason;
  }

  /** Returns the fix, which only the operator sees. */
  String fix() {
    return fix;
  }

  /** Returns what the tool gets in place of the server's reply. */
  FullHttpResponse reply() {
    byte[] body = ("aegis: " + reason + "\n").getBytes(UTF_8);
    FullHttpResponse reply =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), Unpooled.wrappedBuffer(body));
    reply
        .headers()
        .set("Content-Type", "text/plain; charset=utf-8")
        .set("Content-Length", body.length)
        .set("Connection", "close");
    return reply;
  }
}
