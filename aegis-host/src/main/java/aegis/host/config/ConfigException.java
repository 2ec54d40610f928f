package aegis.host.config;

/**
 * What the operator asked for is malformed, or cannot be done on this machine. The message gives
 * the place, the cause and the fix. It may name rungs and host paths, so keep it from the agent.
 */
public class ConfigException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Takes a message with the cause and the fix. */
  public ConfigException(String message) {
    super(message);
  }

  /** Takes a message with the cause and the fix, and the failure behind it. */
  public ConfigException(String message, Throwable cause) {
    super(message, cause);
  }
}
