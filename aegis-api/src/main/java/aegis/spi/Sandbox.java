package aegis.spi;

/** A place where one tool will run, once. The host always closes it. */
public interface Sandbox extends AutoCloseable {
  /**
   * Starts the tool. The host calls this at most once. After {@link #kill}, no tool may run: throw,
   * or return a {@link Running} that has ended.
   */
  Running start(Launch launch) throws RungException;

  /**
   * Ends all that runs in the sandbox, with no grace. It may be called from any thread, more than
   * once, and before or during {@link #start}. It need not wait: {@link Running#await} does.
   */
  void kill();

  /** Kills the sandbox and frees all that it holds. The host calls this off the caller's path. */
  @Override
  default void close() {
    kill();
  }
}
