package aegis.spi;

/**
 * Where a rung reports what happens in a sandbox while its tool runs. Any thread may call the
 * methods, which never block. Report an event before the output or the exit that follows it.
 */
public interface SandboxListener {
  /** One of the tool's private folders, which holds this many bytes, has run out of room. */
  default void folderFull(String path, long size) {}

  /** The tool tried this. Needed only if {@link SandboxSpec#reportsAccess} is set. */
  default void attempted(AccessAttempt attempt) {}
}
