package aegis.host.resolve;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;

/** Builds an error about one of a tool's settings. */
final class ToolErrors {
  private ToolErrors() {}

  static ConfigException about(Tool tool, String key, String text) {
    return new ConfigException(place(tool, key) + text);
  }

  /** Returns {@code FILE:LINE: tool "x": }, or nothing for a tool that no config defines. */
  static String place(Tool tool, String key) {
    return tool.origin(key).map(origin -> origin + ": " + tool + ": ").orElse("");
  }
}
