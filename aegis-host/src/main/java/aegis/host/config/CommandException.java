package aegis.host.config;

/** A tool's program is missing, or cannot be executed. */
public final class CommandException extends ConfigException {
  private static final long serialVersionUID = 1L;

  private final boolean found;

  /** Takes a message with the cause and the fix, and whether the program exists. */
  public CommandException(String message, boolean found) {
    super(message);
    this.found = found;
  }

  /** Tells whether the program exists: a shell would exit 126 if so, and 127 if not. */
  public boolean found() {
    return found;
  }
}
