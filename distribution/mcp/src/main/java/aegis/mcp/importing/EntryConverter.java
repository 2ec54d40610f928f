package aegis.mcp.importing;

import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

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
    ClientEntry entry = new ClientEntry(server, this::expand);
    if (entry.take("disabled").asBoolean() || !entry.take("enabled").asBoolean(true)) {
      throw new UnsupportedEntryException("it is disabled");
    }
    boolean isOldTransport =
        entry.take("type", "transport", "transportType").asText().equalsIgnoreCase("sse");
    Optional<String> url =
        server.hasNonNull("command") ? Optional.empty() : entry.text("httpUrl", "url", "serverUrl");
    ProposedTool proposal;
    if (url.isPresent()) {
      GrantInference inference = new GrantInference(name, localFiles, secrets, hostValues);
      RemoteConverter.convert(url.get(), entry, inference);
      proposal = inference.proposal();
      if (isOldTransport || url.get().endsWith("/sse")) {
        proposal.steps.add(
            "its url is for the older SSE transport. Put in its Streamable HTTP address, which"
                + " often ends in /mcp");
      }
    } else {
      proposal = local(name, entry);
    }
    policy(entry, proposal);
    if (!entry.unread().isEmpty()) {
      proposal.steps.add(
          entry.unread().stream()
              .map(key -> UntrustedText.quoted(SecretDetector.redact(key, secrets)))
              .collect(Collectors.joining(", ", "these keys are not carried over: ", "")));
    }
    return proposal;
  }

  private ProposedTool local(String name, ClientEntry entry) throws UnsupportedEntryException {
    List<String> commandLine = commandLine(entry);
    Optional<Path> cwd = entry.text("cwd").map(localFiles::resolve);
    LocalFiles there = localFiles.in(cwd.orElse(workspace));
    GrantInference inference = new GrantInference(name, there, secrets, hostValues);
    ProposedTool proposal = inference.proposal();
    Map<String, String> variables = entry.table("env", "environment");
    for (String copied : entry.list("env_vars")) {
      variables.putIfAbsent(ClientEntry.name(copied, "env_vars"), "${" + copied + "}");
    }
    if (commandLine.get(0).matches("(.*/)?(docker|podman)")) {
      new ImageConverter(new DockerRun(commandLine), there, inference).convert(variables);
    } else {
      cwd.ifPresent(inference::workIn);
      inference.command(commandLine);
      variables.forEach(inference::variable);
    }
    inference.proposeSecrets();
    if (!entry.take("envFile").isMissingNode()) {
      proposal.steps.add("its envFile was not read. Add each variable as NAME: {from-env: NAME}");
    }
    if (proposal.network.isEmpty() && !proposal.fromHost.isEmpty()) {
      proposal.notes.add("It has no network. If it calls a service, add network: [\"HOST:443\"]");
    }
    return proposal;
  }

  private static void policy(ClientEntry entry, ProposedTool proposal)
      throws UnsupportedEntryException {
    String[] allowing = {"enabled_tools", "enabledTools", "includeTools", "tools"};
    if (!entry.take(allowing).isMissingNode()) {
      proposal.patterns.put("only", entry.list(allowing));
    }
    List<String> denied = entry.list("disabledTools", "disabled_tools", "excludeTools");
    if (!denied.isEmpty()) {
      proposal.patterns.put("deny", denied);
    }
    JsonNode seconds = entry.take("tool_timeout_sec");
    if (seconds.isNumber() && seconds.asDouble() >= 1 && seconds.canConvertToInt()) {
      proposal.timeLimit = Optional.of(seconds.asInt() + "s");
    } else if (!seconds.isMissingNode()) {
      entry.unread().add("tool_timeout_sec");
    }
    entry
        .text("description")
        .ifPresent(
            text -> proposal.settings.put("description", SecretDetector.redact(text, List.of())));
  }

  private List<String> commandLine(ClientEntry entry) throws UnsupportedEntryException {
    List<String> arguments = entry.list("args");
    List<String> commandLine = new ArrayList<>();
    if (entry.take("command").isArray()) {
      commandLine.addAll(entry.list("command"));
    } else {
      String command = entry.text("command").orElse("").strip();
      // Some clients split a whole command line at its spaces.
      boolean split =
          arguments.isEmpty()
              && localFiles.existing(command).isEmpty()
              && !command.matches("(?s).*[\"'].*");
      commandLine.addAll(split ? List.of(command.split("\\s+", -1)) : List.of(command));
    }
    if (commandLine.isEmpty() || commandLine.get(0).isBlank()) {
      throw new UnsupportedEntryException("it has no command");
    }
    commandLine.addAll(arguments);
    if (commandLine.size() > 2
        && commandLine.get(0).matches("cmd(\\.exe)?")
        && commandLine.get(1).equals("/c")
        && !commandLine.get(2).isBlank()) {
      commandLine.subList(0, 2).clear();
    }
    if (commandLine.get(0).matches("(.*/)?aegis") && commandLine.contains("serve")) {
      throw new UnsupportedEntryException("it is Aegis itself");
    }
    return commandLine;
  }

  private String expand(String text) {
    return text.replace("${workspaceFolder}", workspace.toString())
        .replace("${userHome}", localFiles.home().toString())
        .replace("${HOME}", localFiles.home().toString());
  }
}
