package aegis.host.plugin;

/** Why one jar cannot be loaded, with the fix. */
final class PluginException extends Exception {
  private static final long serialVersionUID = 1L;

  PluginException(String reason) {
    super(reason);
  }

  PluginException(String reason, Throwable cause) {
    super(reason, cause);
  }

  String reason() {
    return String.valueOf(getMessage());
  }
}
