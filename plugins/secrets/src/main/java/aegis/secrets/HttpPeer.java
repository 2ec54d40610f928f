package aegis.secrets;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpServerCodec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.net.Socket;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the parts of HTTP messages on a blocking socket. One thread may read while
 * another writes.
 */
final class HttpPeer {
  /**
   * On the heap and not pooled, so that the garbage collector frees a broken connection's buffers.
   */
  static final ByteBufAllocator HEAP = new UnpooledByteBufAllocator(false, true);

  private static final int BLOCK = 16 << 10;

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final EmbeddedChannel codec;
  private final byte[] block = new byte[BLOCK];
  private boolean ended;

  private HttpPeer(Socket socket, ChannelHandler... handlers) throws IOException {
    this.socket = socket;
    in = socket.getInputStream();
    out = socket.getOutputStream();
    codec = new EmbeddedChannel(handlers);
    codec.config().setAllocator(HEAP);
  }

  /** Returns a peer that sends requests. */
  static HttpPeer tool(Socket socket) throws IOException {
    return new HttpPeer(socket, new HttpServerCodec(bounds()));
  }

  /** Returns a peer that sends replies. */
  static HttpPeer server(Socket socket) throws IOException {
    return new HttpPeer(socket, new HttpClientCodec(bounds(), false, false));
  }

  private static HttpDecoderConfig bounds() {
    return HeadLimits.decoderConfig().setMaxChunkSize(BLOCK);
  }

  /** Returns the next head or piece of a body, or null at the end of the stream. */
  @Nullable HttpObject read() throws IOException {
    HttpObject part = decoded();
    while (part == null && !ended) {
      decode(in.read(block));
      part = decoded();
    }
    return part;
  }

  private synchronized @Nullable HttpObject decoded() {
    return codec.readInbound();
  }

  private synchronized void decode(int count) {
    if (count < 0) {
      ended = true;
      codec.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    } else {
      codec.writeInbound(Unpooled.wrappedBuffer(Arrays.copyOf(block, count)));
    }
  }

  /** Drops all that the peer still sends, so that it is not reset before it has read its reply. */
  void skipRest() throws IOException {
    in.transferTo(OutputStream.nullOutputStream());
  }

  /** Returns what the peer sends after a switch of protocols, from where the codec has stopped. */
  synchronized InputStream rawInput() {
    ByteArrayOutputStream decoded = new ByteArrayOutputStream();
    for (Object part = codec.readInbound(); part != null; part = codec.readInbound()) {
      if (part instanceof ByteBuf bytes) {
        decoded.writeBytes(ByteBufUtil.getBytes(bytes));
      }
    }
    return new SequenceInputStream(new ByteArrayInputStream(decoded.toByteArray()), in);
  }

  OutputStream rawOutput() {
    return out;
  }

  void write(HttpObject part) throws IOException {
    byte[] bytes = encoded(part);
    if (bytes.length > 0) {
      out.write(bytes);
    }
  }

  private synchronized byte[] encoded(HttpObject part) {
    codec.writeOutbound(part);
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (ByteBuf piece = codec.readOutbound(); piece != null; piece = codec.readOutbound()) {
      all.writeBytes(ByteBufUtil.getBytes(piece));
      piece.release();
    }
    return all.toByteArray();
  }

  void endOutput() throws IOException {
    if (!socket.isOutputShutdown() && !socket.isClosed()) {
      socket.shutdownOutput();
    }
  }
}
