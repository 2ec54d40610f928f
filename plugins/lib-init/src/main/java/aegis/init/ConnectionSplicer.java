package aegis.init;

import aegis.linux.SplicePipe;
import aegis.spi.Connection;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Moves a busy connection's bytes into the channel with splice(2), without copying them through the
 * JVM.
 */
final class ConnectionSplicer {
  /**
   * Splicing starts after this many bytes. Its first use loads JNA, which only pays off for a large
   * reply.
   */
  static final long THRESHOLD_BYTES = 16L << 20;

  /**
   * The limit for one sandbox. Each splice needs a large pipe, and all pipes of a user share one
   * quota.
   */
  private static final int MAX_CONCURRENT = 4;

  private final Semaphore permits = new Semaphore(MAX_CONCURRENT);
  private final InitChannel channel;
  private final Supplier<Optional<SplicePipe>> splicePipes;

  ConnectionSplicer(InitChannel channel, Supplier<Optional<SplicePipe>> splicePipes) {
    this.channel = channel;
    this.splicePipes = splicePipes;
  }

  /**
   * Returns at the end of the server's bytes, or as soon as they cannot be spliced and must be
   * copied.
   */
  void splice(Connection server, ChannelOutputStream toTool, int stream) throws IOException {
    if (!permits.tryAcquire()) {
      return;
    }
    try (SplicePipe splicePipe = splicePipes.get().orElse(null)) {
      for (int left; splicePipe != null && (left = server.read(splicePipe::fill)) > 0; ) {
        while (left > 0) {
          int count = toTool.reserve(left);
          channel.send(stream, splicePipe, count);
          left -= count;
        }
      }
    } finally {
      permits.release();
    }
  }
}
