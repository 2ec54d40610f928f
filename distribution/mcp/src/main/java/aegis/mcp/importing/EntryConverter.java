package aegis.mcp.importing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Converts the server entries of a client's settings to tools. It accepts the formats of the common
 * clients.
 */
final class EntryConverter {
  /** An entry that cannot become a tool. */
  static final class UnsupportedEntryException extends Exception {
    private static final long serialVersionUID = 1L;

    UnsupportedEntryException(String why) {
      super(why);
    }
  }

  /** Values are limited because searching one for secrets takes more than linear time. */
  private static final int MAX_VALUE_LENGTH = 16_384;

  private final LocalFiles localFiles;
  private final Path workspace;
  private final List<String> secrets;

  /** The value that each variable of the host is meant to hold. */
  private final Map<String, String> hostValues = new HashMap<>();

  EntryConverter(LocalFiles localFiles, Path workspace, List<String> secrets) {
    this.localFiles = localFiles;
    this.workspace = workspace;
    this.secrets = secrets;
  }

  ProposedTool convert(String name, JsonNode server) throws UnsupportedEntryException {
    if (server.path("disabled").asBoolean() || !server.path("enabled").asBoolean(true)) {
      throw new UnsupportedEntryException("it is disabled");
    }
    List<String> commandLine = commandLine(server);
    Path folder =
        server.hasNonNull("cwd") ? localFiles.resolve(text(server.path("cwd"), "cwd")) : workspace;
    GrantInference inference =
        new GrantInference(new LocalFiles(folder, localFiles.home(), localFiles.path()), secrets);
    inference.command(commandLine);
    if (server.hasNonNull("env") && !server.path("env").isObject()) {
      throw new UnsupportedEntryException("its env is not an object");
    }
    for (Map.Entry<String, JsonNode> entry : server.path("env").properties()) {
      if (!entry.getKey().matches("[\\w.-]{1,200}")) {
        throw new UnsupportedEntryException("a name in its env cannot be a variable's");
      }
      if (!entry.getValue().isNull()) {
        String value = text(entry.getValue(), "env");
        inference.variable(entry.getKey(), value, variable -> hostName(name, variable, value));
      }
    }
    ProposedTool proposal = inference.proposal();
    if (server.hasNonNull("cwd")) {
      proposal.notes.add("It will start in the config's folder, not in its cwd.");
    }
    if (server.has("envFile")) {
      proposal.notes.add("Its envFile was not read. Add each variable as NAME: {from-env: NAME}");
    }
    if (proposal.network.isEmpty() && !proposal.fromHost.isEmpty()) {
      proposal.notes.add("It has no network. If it calls a service, add network: [\"HOST:443\"]");
    }
    return proposal;
  }

  /**
   * Returns a name for a host variable. It gets a prefix if another server needs a different value
   * under that name.
   */
  private String hostName(String server, String variable, String value) {
    String name = variable;
    while (!hostValues.computeIfAbsent(name, any -> value).equals(value)) {
      name = server.toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "_" + name;
    }
    return name;
  }

  private List<String> commandLine(JsonNode server) throws UnsupportedEntryException {
    if (!server.hasNonNull("command")) {
      throw new UnsupportedEntryException(
          Stream.of("url", "serverUrl", "httpUrl").anyMatch(server::has)
              ? "it is remote, so there is no program to confine. Keep it in the client"
              : "it has no command");
    }
    String command = text(server.path("command"), "command").strip();
    if (command.isEmpty()) {
      throw new UnsupportedEntryException("it has no command");
    }
    JsonNode arguments = server.path("args");
    if (server.hasNonNull("args") && !arguments.isArray()) {
      throw new UnsupportedEntryException("its args are not a list");
    }
    // Some clients split a whole command line at its spaces.
    boolean split =
        arguments.isEmpty()
            && localFiles.existing(command).isEmpty()
            && !command.matches("(?s).*[\"'].*");
    List<String> commandLine =
        new ArrayList<>(split ? List.of(command.split("\\s+", -1)) : List.of(command));
    for (JsonNode argument : arguments) {
      commandLine.add(text(argument, "args"));
    }
    if (commandLine.size() > 2
        && commandLine.get(0).matches("cmd(\\.exe)?")
        && commandLine.get(1).equals("/c")
        && !commandLine.get(2).isBlank()) {
      commandLine.subList(0, 2).clear();
    }
    if (commandLine.get(0).matches("(.*/)?(docker|podman)")) {
      throw new UnsupportedEntryException(
          "no sandbox can reach a container engine. Write it with rung: container and image:");
    }
    if (commandLine.get(0).matches("(.*/)?aegis") && commandLine.contains("serve")) {
      throw new UnsupportedEntryException("it is Aegis itself");
    }
    return commandLine;
  }

  private String text(JsonNode value, String field) throws UnsupportedEntryException {
    String text = value.asText();
    if (!value.isValueNode()
        || value.isNull()
        || text.contains("\0")
        || !UTF_8.newEncoder().canEncode(text)) {
      throw new UnsupportedEntryException("its " + field + " holds something other than text");
    }
    if (text.length() > MAX_VALUE_LENGTH) {
      throw new UnsupportedEntryException(
          "its " + field + " holds a value of more than 16,384 characters");
    }
    return text.replace("${workspaceFolder}", workspace.toString())
        .replace("${userHome}", localFiles.home().toString())
        .replace("${HOME}", localFiles.home().toString());
  }
}
