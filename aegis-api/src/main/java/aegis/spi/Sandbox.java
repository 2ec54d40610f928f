package aegis.spi;

/**
 * A place where one tool will run, once. The host always closes it. It may be prepared minutes
 * ahead of its call, so the tool must see the granted files as they are at {@link #start}, and the
 * time as it is then.
 */
public interface Sandbox extends AutoCloseable {
  /**
   * Starts the tool. The host calls this at most once. After {@link #kill}, no tool may run: throw,
   * or return a {@link Running} that has ended.
   *
   * @throws RungException only if the tool has not run, since the host may then try a new sandbox
   */
  Running start(Launch launch) throws RungException;

  /** Tells, without blocking, whether a sandbox that has waited could still start a tool. */
  default boolean isAlive() {
    return true;
  }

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
