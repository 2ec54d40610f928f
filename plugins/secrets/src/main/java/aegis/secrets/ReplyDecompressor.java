package aegis.secrets;

import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpContentDecompressor;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import java.io.IOException;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a server's replies, and decompresses those that it compressed although it was asked not to.
 * It decompresses a little at a time, and only when the previous output has been taken.
 */
final class ReplyDecompressor {
  /** Deflate expands at most 1,032 times, so one step yields about 256 KiB at most. */
  private static final int MAX_STEP_BYTES = 256;

  /** Other codings have no such bound. They stay as they are, so that the reply is refused. */
  private static final Set<String> CODINGS = Set.of("gzip", "x-gzip", "deflate", "x-deflate");

  private final HttpPeer server;
  private final EmbeddedChannel channel;
  private boolean compressed;
  private @Nullable HttpObject unread;

  ReplyDecompressor(HttpPeer server) {
    this.server = server;
    channel =
        new EmbeddedChannel(
            new HttpContentDecompressor(0) {
              @Override
              protected @Nullable EmbeddedChannel newContentDecoder(String coding)
                  throws Exception {
                compressed = CODINGS.contains(coding.toLowerCase(Locale.ROOT));
                return compressed ? super.newContentDecoder(coding) : null;
              }
            });
    channel.config().setAllocator(HttpPeer.HEAP);
  }

  /** Returns the next head or piece of a body, or null at the end of the stream. */
  @Nullable HttpObject read() throws IOException {
    while (channel.inboundMessages().isEmpty()) {
      HttpObject part = unread == null ? server.read() : unread;
      unread = null;
      if (part == null || part.decoderResult().isFailure()) {
        return part;
      }
      if (compressed
          && !(part instanceof HttpMessage)
          && part instanceof HttpContent body
          && body.content().readableBytes() > MAX_STEP_BYTES) {
        unread = part;
        part = new DefaultHttpContent(body.content().readRetainedSlice(MAX_STEP_BYTES));
      }
      channel.writeInbound(part);
    }
    return channel.readInbound();
  }

  /** Returns how many bytes of a body are decompressed and not yet read. */
  int queuedBytes() {
    return channel.inboundMessages().stream()
        .mapToInt(part -> part instanceof HttpContent body ? body.content().readableBytes() : 0)
        .sum();
  }
}
