package aegis.mcp.importing;

import aegis.mcp.wire.UntrustedText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** One server's entry in the config that is being written. */
final class ProposedTool {
  final List<String> command = new ArrayList<>();
  final Set<String> read = new LinkedHashSet<>();
  final Set<String> write = new LinkedHashSet<>();
  final Set<String> network = new LinkedHashSet<>();
  final Map<String, String> values = new LinkedHashMap<>();
  final Map<String, String> fromHost = new LinkedHashMap<>();

  /** What the user still has to decide or do. */
  final Set<String> notes = new LinkedHashSet<>();

  /** Returns the entry as YAML, indented to go under {@code tools}. */
  String toYaml(String name) {
    StringBuilder yaml = new StringBuilder("  " + scalar(name) + ":\n");
    notes.forEach(note -> yaml.append("    ").append(comment(note)));
    read.removeAll(write);
    list(yaml, "mcp", command);
    list(yaml, "read", read);
    list(yaml, "write", write);
    list(yaml, "network", network);
    if (!values.isEmpty() || !fromHost.isEmpty()) {
      yaml.append("    env:\n");
      values.forEach(
          (key, value) -> yaml.append("      %s: %s\n".formatted(scalar(key), scalar(value))));
      fromHost.forEach(
          (key, host) ->
              yaml.append("      %s: {from-env: %s}\n".formatted(scalar(key), scalar(host))));
    }
    return yaml.toString();
  }

  static String comment(String text) {
    return "# " + UntrustedText.visible(text).replace("\n", " ") + "\n";
  }

  private static void list(StringBuilder yaml, String key, Collection<String> items) {
    if (!items.isEmpty()) {
      String joined = items.stream().map(ProposedTool::scalar).collect(Collectors.joining(", "));
      yaml.append("    %s: [%s]\n".formatted(key, joined));
    }
  }

  private static String scalar(String text) {
    if (text.matches("(?!(?i:null)$)[A-Za-z_/][\\w./-]*")) {
      return text;
    }
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    return "\"" + UntrustedText.visible(escaped) + "\"";
  }
}
