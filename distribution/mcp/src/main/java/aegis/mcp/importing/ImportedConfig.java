package aegis.mcp.importing;

import static java.util.Objects.requireNonNull;

import aegis.host.config.ConfigException;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A client's list of MCP servers, as an Aegis config.
 *
 * @param yaml the config, which holds no secret from the client's file
 * @param notes what the user still has to do
 */
public record ImportedConfig(String yaml, List<String> notes) {
  private static final int MIN_SECRET_LENGTH = 6;

  /**
   * Reads a client's settings.
   *
   * @throws ConfigException if they are malformed, or hold no server that Aegis can run
   */
  public static ImportedConfig of(Path file, LocalFiles localFiles) {
    List<String> notes = new ArrayList<>();
    Map<String, JsonNode> servers = ClientFile.servers(file, localFiles.here(), notes::add);
    Path folder = requireNonNull(file.toAbsolutePath().normalize().getParent());
    Path workspace =
        folder.endsWith(".vscode") || folder.endsWith(".cursor")
            ? requireNonNull(folder.getParent())
            : localFiles.here();
    EntryConverter converter =
        new EntryConverter(localFiles, workspace, secretsOf(servers.values()));
    StringBuilder tools = new StringBuilder();
    Set<String> converted = new HashSet<>();
    Set<String> names = new HashSet<>();
    Set<String> variables = new TreeSet<>();
    servers.forEach(
        (given, server) -> {
          String name = unique(given, names);
          try {
            ProposedTool proposal = converter.convert(name, server);
            tools.append(proposal.toYaml(name));
            variables.addAll(proposal.fromHost.values());
            proposal.secrets.values().forEach(secret -> variables.add(secret.variable()));
            proposal.steps.forEach(step -> notes.add(UntrustedText.quoted(name) + ": " + step));
            converted.add(name);
          } catch (EntryConverter.UnsupportedEntryException why) {
            String note = UntrustedText.quoted(given) + " is left out: " + why.getMessage();
            notes.add(note);
            tools.append("  ").append(ProposedTool.comment(note));
          }
        });
    if (converted.isEmpty()) {
      throw new ConfigException(
          file + " has no server that Aegis can run. " + String.join(". ", notes));
    }
    if (!variables.isEmpty()) {
      notes.add(
          "these values were not copied; set them where Aegis starts: "
              + String.join(", ", variables));
    }
    notes.add("save the output as aegis.yaml, read its comments, then run: aegis check");
    return new ImportedConfig("version: 1\ntools:\n" + tools, List.copyOf(notes));
  }

  /**
   * Returns the values that have secret names, the longest first. They are redacted wherever else
   * they appear.
   */
  private static List<String> secretsOf(Collection<JsonNode> servers) {
    return servers.stream()
        .flatMap(
            server -> Stream.of("env", "environment", "headers", "http_headers").map(server::path))
        .flatMap(JsonNode::propertyStream)
        .filter(entry -> SecretDetector.isSecretName(entry.getKey()))
        .map(entry -> entry.getValue().asText())
        .filter(value -> value.length() >= MIN_SECRET_LENGTH)
        .sorted(Comparator.comparing(String::length).reversed())
        .toList();
  }

  private static String unique(String given, Set<String> taken) {
    String clean = given.replaceAll("[^\\p{L}\\p{N}_-]+", "-").replaceAll("^-+|-+$", "");
    String stem = clean.isEmpty() ? "server" : clean.replaceFirst("^(.{40}).+", "$1");
    String name = stem;
    for (int n = 2; !taken.add(name); n++) {
      name = stem + "-" + n;
    }
    return name;
  }
}
