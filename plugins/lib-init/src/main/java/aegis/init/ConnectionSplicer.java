package aegis.init;

import aegis.linux.SplicePipe;
import aegis.spi.Connection;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Carries a busy connection's bytes into the channel inside the kernel, past the JVM's heap. */
final class ConnectionSplicer {
  /** The first one loads JNA, which only a large reply repays. */
  static final long WORTHWHILE = 16L << 20;

  /** For one sandbox. Each takes a wide pipe, and all of a user's share one quota. */
  private static final int MOST_AT_ONCE = 4;

  private final Semaphore places = new Semaphore(MOST_AT_ONCE);
  private final InitChannel channel;
  private final Supplier<Optional<SplicePipe>> sidings;

  ConnectionSplicer(InitChannel channel, Supplier<Optional<SplicePipe>> sidings) {
    this.channel = channel;
    this.sidings = sidings;
  }

  /** Returns at the end of the server's bytes, or as soon as they must go the usual way. */
  void carry(Connection server, ChannelOutputStream toTool, int stream) throws IOException {
    if (!places.tryAcquire()) {
      return;
    }
    try (SplicePipe siding = sidings.get().orElse(null)) {
      for (int left; siding != null && (left = server.read(siding::fill)) > 0; ) {
        while (left > 0) {
          int count = toTool.reserve(left);
          channel.send(stream, siding, count);
          left -= count;
        }
      }
    } finally {
      places.release();
    }
  }
}
