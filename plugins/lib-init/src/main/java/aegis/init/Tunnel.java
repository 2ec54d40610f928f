package aegis.init;

import aegis.spi.Connection;
import aegis.spi.Network;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins one connection that the tool opened to the connection that the host made for it. */
final class Tunnel {
  private final int stream;
  private final Consumer<Frame> channel;
  private final ConnectionSplicer splicer;
  private final Runnable onClosed;
  private final ChannelInputStream fromTool;
  private final ChannelOutputStream toTool;
  private final CountDownLatch delivered = new CountDownLatch(1);
  private volatile @Nullable Connection connection;
  private volatile boolean toolGone;

  Tunnel(int stream, Consumer<Frame> channel, ConnectionSplicer splicer, Runnable onClosed) {
    this.stream = stream;
    this.channel = channel;
    this.splicer = splicer;
    this.onClosed = onClosed;
    fromTool = new ChannelInputStream(stream, channel);
    toTool = new ChannelOutputStream(stream, channel);
  }

  synchronized void receive(Frame frame) throws ProtocolException {
    if (toolGone) {
      return;
    }
    switch (frame.type()) {
      case DATA -> fromTool.offer(frame);
      case END -> fromTool.end();
      case CREDIT -> toTool.credit(frame.number());
      default -> detachTool();
    }
  }

  private synchronized void detachTool() {
    toolGone = true;
    fromTool.end();
    toTool.end();
  }

  /**
   * Copies in both directions until both have ended. The stream number is released only then, so
   * the number of streams also bounds the number of threads.
   */
  void run(Network network, String host, int port) {
    boolean clean = false;
    try (Connection server = network.connect(host, port)) {
      connection = server;
      CompletableFuture<Void> upload =
          CompletableFuture.runAsync(() -> copyToServer(server), ChannelThreads.POOL);
      clean = copyToTool(server);
      if (!clean && !toolGone) {
        abort();
      }
      upload.join();
    } catch (IOException refused) {
      // The host has recorded why. The tool sees a reset.
    } finally {
      delivered.countDown();
      onClosed.run();
      channel.accept(Frame.number(FrameType.CLOSE, stream, clean ? 0 : 1));
    }
  }

  private void copyToServer(Connection server) {
    try {
      fromTool.transferTo(server.output());
      if (toolGone) {
        server.close();
      } else {
        server.output().close();
      }
    } catch (IOException serverGone) {
      // What the server sent earlier is still read, and then that read fails too.
    } finally {
      delivered.countDown();
    }
  }

  private boolean copyToTool(Connection server) {
    try {
      if (copy(server.input(), ConnectionSplicer.THRESHOLD_BYTES)) {
        splicer.splice(server, toTool, stream);
        copy(server.input(), Long.MAX_VALUE);
      }
      toTool.close();
      return true;
    } catch (IOException eitherGone) {
      return false;
    }
  }

  /** Copies at least this many bytes to the tool. Returns false if the input ended first. */
  private boolean copy(InputStream in, long minBytes) throws IOException {
    byte[] bytes = new byte[InitProtocol.MAX_DATA];
    for (long left = minBytes; left > 0; ) {
      int count = in.read(bytes);
      if (count < 0) {
        return false;
      }
      toTool.write(bytes, 0, count);
      left -= count;
    }
    return true;
  }

  void awaitDelivery(long nanos) throws InterruptedException {
    if (!delivered.await(nanos, TimeUnit.NANOSECONDS)) {
      abort();
    }
  }

  void abort() {
    detachTool();
    Connection server = connection;
    if (server != null) {
      server.close();
    }
  }
}
