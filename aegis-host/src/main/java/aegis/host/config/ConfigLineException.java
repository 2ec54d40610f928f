package aegis.host.config;

/** A mistake at a line of a config. {@link Config#read} adds the file's name. */
final class ConfigLineException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int line;

  ConfigLineException(int line, String message) {
    super(message);
    this.line = line;
  }

  int line() {
    return line;
  }
}
