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

/** One connection of the tool's, joined to the one that the host made for it. */
final class Tunnel {
  private final int stream;
  private final Consumer<Frame> channel;
  private final ConnectionSplicer shortcut;
  private final Runnable forget;
  private final ChannelInputStream fromTool;
  private final ChannelOutputStream toTool;
  private final CountDownLatch delivered = new CountDownLatch(1);
  private volatile @Nullable Connection connection;
  private volatile boolean toolGone;

  Tunnel(int stream, Consumer<Frame> channel, ConnectionSplicer shortcut, Runnable forget) {
    this.stream = stream;
    this.channel = channel;
    this.shortcut = shortcut;
    this.forget = forget;
    fromTool = new ChannelInputStream(stream, channel);
    toTool = new ChannelOutputStream(stream, channel);
  }

  synchronized void take(Frame frame) throws ProtocolException {
    if (toolGone) {
      return;
    }
    switch (frame.type()) {
      case DATA -> fromTool.offer(frame.payload());
      case END -> fromTool.end();
      case CREDIT -> toTool.credit(frame.number());
      default -> forgetTool();
    }
  }

  private synchronized void forgetTool() {
    toolGone = true;
    fromTool.end();
    toTool.end();
  }

  /** Carries both ways to their end. Only then is the number released, so it bounds the threads. */
  void run(Network network, String host, int port) {
    boolean clean = false;
    try (Connection server = network.connect(host, port)) {
      connection = server;
      CompletableFuture<Void> upward =
          CompletableFuture.runAsync(() -> up(server), ChannelThreads.POOL);
      clean = down(server);
      if (!clean && !toolGone) {
        abort();
      }
      upward.join();
    } catch (IOException refused) {
      // The host has recorded why. The tool sees a reset.
    } finally {
      delivered.countDown();
      forget.run();
      channel.accept(Frame.number(FrameType.CLOSE, stream, clean ? 0 : 1));
    }
  }

  private void up(Connection server) {
    try {
      fromTool.transferTo(server.output());
      if (toolGone) {
        server.close();
      } else {
        server.output().close();
      }
    } catch (IOException serverGone) {
      // What it sent before that is still read, and the read then fails too.
    } finally {
      delivered.countDown();
    }
  }

  private boolean down(Connection server) {
    try {
      if (copy(server.input(), ConnectionSplicer.WORTHWHILE)) {
        shortcut.carry(server, toTool, stream);
        copy(server.input(), Long.MAX_VALUE);
      }
      toTool.close();
      return true;
    } catch (IOException eitherGone) {
      return false;
    }
  }

  /** Copies at least this many bytes to the tool, and tells whether there were so many. */
  private boolean copy(InputStream in, long enough) throws IOException {
    byte[] bytes = new byte[Protocol.MAX_DATA];
    for (long left = enough; left > 0; ) {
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
    forgetTool();
    Connection server = connection;
    if (server != null) {
      server.close();
    }
  }
}
