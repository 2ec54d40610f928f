package aegis.init;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** The threads that serve channels. */
public final class ChannelThreads {
  public static final Executor POOL =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "aegis-channel");
            thread.setDaemon(true);
            return thread;
          });

  private ChannelThreads() {}
}
