package aegis.cli.relay;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Runs tasks on threads that do not keep the JVM from exiting. The daemon reuses them. */
final class DaemonThreads {
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });

  private DaemonThreads() {}

  static void start(String name, Runnable task) {
    THREADS.execute(
        () -> {
          Thread.currentThread().setName("aegis-" + name);
          task.run();
        });
  }
}
