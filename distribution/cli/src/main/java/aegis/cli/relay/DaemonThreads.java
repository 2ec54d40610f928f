package aegis.cli.relay;

/** Starts threads that do not keep the JVM from exiting. */
final class DaemonThreads {
  private DaemonThreads() {}

  static void start(String name, Runnable task) {
    Thread thread = new Thread(task, "aegis-" + name);
    thread.setDaemon(true);
    thread.start();
  }
}
