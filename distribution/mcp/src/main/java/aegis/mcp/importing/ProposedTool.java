package aegis.mcp.importing;

import aegis.mcp.wire.UntrustedText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One server's entry in the config that is being written. */
final class ProposedTool {
  /** A value that the host takes from its own variable, and sends to one endpoint. */
  record Secret(String variable, String endpoint) {}

  /** Keys with one value, such as {@code url} and {@code cwd}. */
  final Map<String, String> settings = new LinkedHashMap<>();

  final Map<String, List<String>> patterns = new LinkedHashMap<>();
  final Map<String, Secret> secrets = new LinkedHashMap<>();
  Optional<String> timeLimit = Optional.empty();

  final List<String> command = new ArrayList<>();

  /** The words for an image's own entrypoint. */
  final List<String> args = new ArrayList<>();

  final Set<String> read = new LinkedHashSet<>();
  final Set<String> write = new LinkedHashSet<>();
  final Set<String> network = new LinkedHashSet<>();
  final Map<String, String> values = new LinkedHashMap<>();
  final Map<String, String> fromHost = new LinkedHashMap<>();

  /**
   * What was not carried over, or must be done before the server works. The user is told at once.
   */
  final Set<String> steps = new LinkedHashSet<>();

  /** What the user may want to know or change. */
  final Set<String> notes = new LinkedHashSet<>();

  /** Returns the entry as YAML, indented to go under {@code tools}. */
  String toYaml(String name) {
    StringBuilder yaml = new StringBuilder("  " + scalar(name) + ":\n");
    steps.forEach(step -> yaml.append("    ").append(comment("To do: " + step)));
    notes.forEach(note -> yaml.append("    ").append(comment(note)));
    read.removeAll(write);
    List<String> folders = List.copyOf(read);
    read.removeIf(path -> folders.stream().anyMatch(outer -> path.startsWith(outer + "/")));
    boolean isRemote = settings.containsKey("url");
    if (!isRemote) {
      yaml.append("    mcp: %s\n".formatted(flow(command)));
    }
    settings.forEach((key, value) -> yaml.append("    %s: %s\n".formatted(key, scalar(value))));
    list(yaml, "args", args);
    patterns.forEach((key, names) -> yaml.append("    %s: %s\n".formatted(key, flow(names))));
    timeLimit.ifPresent(time -> yaml.append("    limits: {time: %s}\n".formatted(time)));
    list(yaml, "read", read);
    list(yaml, "write", write);
    list(yaml, "network", network);
    if (!values.isEmpty() || !fromHost.isEmpty()) {
      yaml.append(isRemote ? "    headers:\n" : "    env:\n");
      values.forEach(
          (key, value) -> yaml.append("      %s: %s\n".formatted(scalar(key), scalar(value))));
      fromHost.forEach(
          (key, host) ->
              yaml.append("      %s: {from-env: %s}\n".formatted(scalar(key), scalar(host))));
    }
    if (!secrets.isEmpty()) {
      yaml.append("    secrets:\n");
      secrets.forEach(
          (key, secret) ->
              yaml.append(
                  "      %s: {from-env: %s, hosts: [%s]}\n"
                      .formatted(
                          scalar(key),
                          scalar(secret.variable()),
                          scalar(secret.endpoint().replaceFirst(":443$", "")))));
    }
    return yaml.toString();
  }

  static String comment(String text) {
    return "# " + UntrustedText.visible(text).replace("\n", " ") + "\n";
  }

  private static void list(StringBuilder yaml, String key, Collection<String> items) {
    if (!items.isEmpty()) {
      yaml.append("    %s: %s\n".formatted(key, flow(items)));
    }
  }

  private static String flow(Collection<String> items) {
    return items.stream().map(ProposedTool::scalar).collect(Collectors.joining(", ", "[", "]"));
  }

  private static String scalar(String text) {
    if (text.matches("(?!(?i:null)$)[A-Za-z_/][\\w./-]*")) {
      return text;
    }
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    return "\"" + UntrustedText.visible(escaped) + "\"";
  }
}
