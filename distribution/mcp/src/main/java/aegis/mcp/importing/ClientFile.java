package aegis.mcp.importing;

import static java.util.Objects.requireNonNullElse;

import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the servers in a client's settings. Errors never quote the file, which may hold secrets.
 */
final class ClientFile {
  private static final int MAX_SERVERS = 1000;

  private ClientFile() {}

  /** Returns the servers by name, including those that the file lists for this project folder. */
  static Map<String, JsonNode> servers(Path file, Path project) {
    List<List<String>> places =
        List.of(
            List.of("mcpServers"),
            List.of("servers"),
            List.of("mcp", "servers"),
            List.of("mcp.servers"),
            List.of("context_servers"),
            List.of("projects", project.toString(), "mcpServers"));
    JsonNode root = read(file, places);
    Map<String, JsonNode> servers = new LinkedHashMap<>();
    for (List<String> place : places) {
      JsonNode node = root;
      for (String key : place) {
        node = node.path(key);
      }
      node.forEachEntry(servers::put);
    }
    if (servers.size() > MAX_SERVERS) {
      throw new ConfigException(file + " lists more than 1,000 servers. Split it into several");
    }
    if (servers.isEmpty()) {
      throw new ConfigException(
          file + " lists no server. Name a client's file that has \"mcpServers\" or \"servers\"");
    }
    return servers;
  }

  private static JsonNode read(Path file, List<List<String>> places) {
    try {
      return SettingsReader.read(file, places);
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
                      : "this is not JSON",
                  Math.max(1, at.getColumnNr()),
                  cause.contains("UTF-8") ? "Save the file as UTF-8" : "Correct it"));
    } catch (IOException e) {
      throw new ConfigException(file + " cannot be read as text. Name a client's JSON settings");
    }
  }
}
