package aegis.spi;

/**
 * One way to confine a tool. The host decides what a tool may do, and enforces time, output and
 * revocation itself; a rung only confines. A rung is trusted code, with all the host's authority.
 *
 * <p>The host finds rungs with {@link java.util.ServiceLoader} and calls them from many threads.
 * Each method of a rung, and of its sandboxes and streams, runs with the rung's own class loader as
 * the thread's context class loader. Methods added here in later releases will have defaults.
 *
 * <p>Whatever it declares, every rung promises that the tool cannot read or change a host file that
 * is not in {@link SandboxSpec#files}, has no variable but those in {@link Launch#environment},
 * reaches no socket or process of the host, holds no privilege, and dies with the sandbox and with
 * the host.
 */
public interface Rung {
  /** Says what this rung is and can enforce. It must be quick, and the same on every machine. */
  RungDescriptor descriptor();

  /**
   * Finds out whether the rung works here, best by a trial launch. The host remembers the answer,
   * and counts a probe that throws or hangs as unusable.
   */
  Probe probe(RungContext context);

  /**
   * Makes a sandbox for one call or session, as far as can be done without the command. The calling
   * thread may end while the sandbox lives on. The host asks only for declared features.
   *
   * @throws RungException if the sandbox cannot be exactly as strict as the spec; nothing may be
   *     left behind
   */
  Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException;

  /**
   * Frees what the rung itself holds, such as threads. The host calls this once, when it closes or
   * finds the rung's jar removed or replaced, after the rung's sandboxes have been closed. It does
   * not call this on a rung that the application gave it as an object.
   */
  default void shutdown() {}
}
