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

  static PluginException needsRejected(String id) {
    return new PluginException(
        "it needs the plugin %s, which was rejected. Mend that one first".formatted(id));
  }

  String reason() {
    return String.valueOf(getMessage());
  }
}
