package aegis.secrets;

import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpMessage;

/** The limits on the first line, the headers and the trailers of a request or a reply. */
final class HeadLimits {
  static final int MAX_BYTES = 128 << 10;

  /** A field costs some hundred bytes of memory, however short it is. */
  private static final int MAX_FIELDS = 1000;

  /** Completes a sentence that starts with the request or the reply. */
  static final String EXCEEDED =
      " is past the limit of 128 KiB for its first line, or of 128 KiB and 1,000 fields for its"
          + " headers";

  private record Limited(DefaultHttpHeadersFactory usual) implements HttpHeadersFactory {
    @Override
    public HttpHeaders newHeaders() {
      return new DefaultHttpHeaders(usual.getNameValidator(), usual.getValueValidator()) {
        @Override
        public HttpHeaders add(CharSequence name, Object value) {
          if (size() >= MAX_FIELDS) {
            throw new TooLongFrameException();
          }
          return super.add(name, value);
        }
      };
    }

    @Override
    public HttpHeaders newEmptyHeaders() {
      return newHeaders();
    }
  }

  private HeadLimits() {}

  static HttpDecoderConfig decoderConfig() {
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(MAX_BYTES)
        .setMaxHeaderSize(MAX_BYTES)
        .setHeadersFactory(new Limited(DefaultHttpHeadersFactory.headersFactory()))
        .setTrailersFactory(new Limited(DefaultHttpHeadersFactory.trailersFactory()));
  }

  static boolean areExceededBy(HttpMessage head) {
    return head.decoderResult().cause() instanceof TooLongFrameException;
  }
}
