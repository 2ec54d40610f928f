package aegis.mcp.importing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import aegis.host.config.ConfigException;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Finds the servers in a client's settings. Errors never quote the file, which may hold secrets.
 */
final class ClientFile {
  private static final int MAX_SERVERS = 1000;
  private static final int MAX_TOML_BYTES = 1 << 20;

  /** Where some clients say, outside a server's entry, which tools may be used. */
  private static final List<String> POLICY_KEYS = List.of("tools", "permission", "permissions");

  private static final List<String> ANY_PROJECT =
      List.of("projects", SettingsReader.ANY_KEY, "mcpServers");

  private ClientFile() {}

  /**
   * Returns the servers by name, including those that the file lists for this project folder.
   *
   * @param notes is told what else in the file concerns them
   */
  static Map<String, JsonNode> servers(Path file, Path project, Consumer<String> notes) {
    List<List<String>> places =
        List.of(
            List.of("mcpServers"),
            List.of("servers"),
            List.of("mcp"),
            List.of("mcp.servers"),
            List.of("mcp_servers"),
            List.of("context_servers"),
            List.of("projects", project.toString(), "mcpServers"));
    JsonNode root =
        read(
            file,
            Stream.of(places.stream(), POLICY_KEYS.stream().map(List::of), Stream.of(ANY_PROJECT))
                .flatMap(each -> each)
                .toList());
    root.path("projects")
        .forEachEntry(
            (folder, settings) -> {
              if (!folder.equals(project.toString()) && !settings.path("mcpServers").isEmpty()) {
                notes.accept(
                    "the servers of the project "
                        + UntrustedText.quoted(folder)
                        + " are left out. To get them, run aegis import in that folder");
              }
            });
    Map<String, JsonNode> servers = new LinkedHashMap<>();
    for (List<String> place : places) {
      JsonNode node = root;
      for (String key : place) {
        node = node.path(key);
      }
      (place.equals(List.of("mcp")) ? underMcp(node) : node)
          .forEachEntry(
              (name, server) -> {
                if (servers.put(name, server) != null) {
                  notes.accept(
                      UntrustedText.quoted(name)
                          + " is listed twice. Only the entry under "
                          + place.get(0)
                          + " is used");
                }
              });
    }
    POLICY_KEYS.stream()
        .filter(key -> !root.path(key).isEmpty())
        .forEach(
            key ->
                notes.accept(
                    "the file's \""
                        + key
                        + "\" is not carried over. To limit a server's tools, use only, deny and"
                        + " approve"));
    if (servers.size() > MAX_SERVERS) {
      throw new ConfigException(file + " lists more than 1,000 servers. Split it into several");
    }
    if (servers.isEmpty()) {
      throw new ConfigException(
          file
              + " lists no server. Name a client's file that has \"mcpServers\", \"servers\","
              + " \"mcp\" or \"mcp_servers\"");
    }
    return servers;
  }

  /** VS Code has its servers under {@code mcp.servers}, and opencode right under {@code mcp}. */
  private static JsonNode underMcp(JsonNode mcp) {
    ObjectNode servers = Json.object();
    mcp.forEachEntry(
        (key, value) -> {
          if (key.equals("servers") && value.valueStream().allMatch(JsonNode::isObject)) {
            value.forEachEntry(servers::set);
          } else if (value.isObject()) {
            servers.set(key, value);
          }
        });
    return servers;
  }

  private static boolean isToml(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".toml");
  }

  private static JsonNode readToml(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_TOML_BYTES + 1);
      if (bytes.length > MAX_TOML_BYTES) {
        throw new ConfigException(
            file + " is larger than 1 MiB. Copy its servers into a file of their own");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return new TomlMapper().readTree(text.replaceFirst("^\uFEFF", ""));
    } catch (CharacterCodingException e) {
      throw new ConfigException(file + " is not UTF-8, as TOML must be. Save the file as UTF-8", e);
    }
  }

  /** Names a cause that is hard to see in an editor, if the start of the file has one. */
  private static String advice(Path file) {
    String start = "";
    if (Files.isRegularFile(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        start = new String(in.readNBytes(MAX_TOML_BYTES), UTF_8);
      } catch (IOException gone) {
        // The position has to do.
      }
    }
    if (start.strip().startsWith("```")) {
      return "It is inside a Markdown fence. Remove the ``` lines";
    }
    if (isToml(file) && start.contains("\r") && !start.contains("\n")) {
      return "Its lines end in CR alone. Save it with LF or CRLF";
    }
    return start.contains("\u00a0")
        ? "It has a no-break space. Type a plain one in its place"
        : "Correct it";
  }

  private static JsonNode read(Path file, List<List<String>> places) {
    try {
      return isToml(file) ? readToml(file) : SettingsReader.read(file, places);
    } catch (NoSuchFileException e) {
      throw new ConfigException(file + ": there is no such file. Name a client's JSON settings", e);
    } catch (AccessDeniedException e) {
      throw new ConfigException(file + ": this user may not read it. Check its mode", e);
    } catch (StreamConstraintsException e) {
      throw new ConfigException(
          file
              + " nests more than 1,000 deep, or has a key of more than 50,000 characters or a"
              + " number of more than 1,000. Copy its servers into a file of their own");
    } catch (JsonProcessingException e) {
      JsonLocation at = requireNonNullElse(e.getLocation(), JsonLocation.NA);
      String cause = String.valueOf(e.getOriginalMessage());
      throw new ConfigException(
          "%s:%d: %s near column %d. %s"
              .formatted(
                  file,
                  Math.max(1, at.getLineNr()),
                  e instanceof SettingsReader.RepeatedKeyException
                      ? "a key is repeated"
                      : isToml(file) ? "this is not TOML" : "this is not JSON",
                  Math.max(1, at.getColumnNr()),
                  cause.contains("UTF-8") ? "Save the file as UTF-8" : advice(file)));
    } catch (IOException e) {
      throw new ConfigException(file + " cannot be read as text. Name a client's JSON settings");
    }
  }
}
