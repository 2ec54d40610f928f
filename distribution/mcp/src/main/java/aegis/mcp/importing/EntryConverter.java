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

/** Reads the entries of one client's file, in the forms that the common clients write. */
final class EntryConverter {
  /** An entry that cannot become a tool. */
  static final class LeftOut extends Exception {
    private static final long serialVersionUID = 1L;

    LeftOut(String why) {
      super(why);
    }
  }

  /** The search for secrets in one value takes more than linear time. */
  private static final int MAX_VALUE_LENGTH = 16_384;

  private final LocalFiles machine;
  private final Path workspace;
  private final List<String> secrets;

  /** The value that each variable of the host is meant to hold. */
  private final Map<String, String> claimed = new HashMap<>();

  EntryConverter(LocalFiles machine, Path workspace, List<String> secrets) {
    this.machine = machine;
    this.workspace = workspace;
    this.secrets = secrets;
  }

  ProposedTool convert(String name, JsonNode server) throws LeftOut {
    if (server.path("disabled").asBoolean() || !server.path("enabled").asBoolean(true)) {
      throw new LeftOut("it is disabled");
    }
    List<String> words = words(server);
    Path folder =
        server.hasNonNull("cwd") ? machine.resolve(text(server.path("cwd"), "cwd")) : workspace;
    GrantInference inference =
        new GrantInference(new LocalFiles(folder, machine.home(), machine.path()), secrets);
    inference.command(words);
    if (server.hasNonNull("env") && !server.path("env").isObject()) {
      throw new LeftOut("its env is not an object");
    }
    for (Map.Entry<String, JsonNode> entry : server.path("env").properties()) {
      if (!entry.getKey().matches("[\\w.-]{1,200}")) {
        throw new LeftOut("a name in its env cannot be a variable's");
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

  /** Two servers may want different values under one name. */
  private String hostName(String server, String variable, String value) {
    String name = variable;
    while (!claimed.computeIfAbsent(name, any -> value).equals(value)) {
      name = server.toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "_" + name;
    }
    return name;
  }

  private List<String> words(JsonNode server) throws LeftOut {
    if (!server.hasNonNull("command")) {
      throw new LeftOut(
          Stream.of("url", "serverUrl", "httpUrl").anyMatch(server::has)
              ? "it is remote, so there is no program to confine. Keep it in the client"
              : "it has no command");
    }
    String command = text(server.path("command"), "command").strip();
    if (command.isEmpty()) {
      throw new LeftOut("it has no command");
    }
    JsonNode arguments = server.path("args");
    if (server.hasNonNull("args") && !arguments.isArray()) {
      throw new LeftOut("its args are not a list");
    }
    // Some clients split a whole command line at its spaces.
    boolean split =
        arguments.isEmpty()
            && machine.existing(command).isEmpty()
            && !command.matches("(?s).*[\"'].*");
    List<String> words =
        new ArrayList<>(split ? List.of(command.split("\\s+", -1)) : List.of(command));
    for (JsonNode argument : arguments) {
      words.add(text(argument, "args"));
    }
    if (words.size() > 2
        && words.get(0).matches("cmd(\\.exe)?")
        && words.get(1).equals("/c")
        && !words.get(2).isBlank()) {
      words.subList(0, 2).clear();
    }
    if (words.get(0).matches("(.*/)?(docker|podman)")) {
      throw new LeftOut(
          "no sandbox can reach a container engine. Write it with rung: container and image:");
    }
    if (words.get(0).matches("(.*/)?aegis") && words.contains("serve")) {
      throw new LeftOut("it is Aegis itself");
    }
    return words;
  }

  private String text(JsonNode value, String field) throws LeftOut {
    String text = value.asText();
    if (!value.isValueNode()
        || value.isNull()
        || text.contains("\0")
        || !UTF_8.newEncoder().canEncode(text)) {
      throw new LeftOut("its " + field + " holds something other than text");
    }
    if (text.length() > MAX_VALUE_LENGTH) {
      throw new LeftOut("its " + field + " holds a value of more than 16,384 characters");
    }
    return text.replace("${workspaceFolder}", workspace.toString())
        .replace("${userHome}", machine.home().toString())
        .replace("${HOME}", machine.home().toString());
  }
}
