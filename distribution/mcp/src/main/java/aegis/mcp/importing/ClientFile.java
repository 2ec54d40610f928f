package aegis.mcp.importing;

import static java.util.Objects.requireNonNullElse;

import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the servers in a client's settings. Its errors quote nothing, as that may be a secret. */
final class ClientFile {
  private static final int MOST_BYTES = 64 << 20;
  private static final List<String> PLACES =
      List.of("/mcpServers", "/servers", "/mcp/servers", "/mcp.servers", "/context_servers");
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private ClientFile() {}

  /** Returns the servers by name, with those that the file keeps for this project folder. */
  static Map<String, JsonNode> servers(Path file, Path project) {
    JsonNode root = read(file);
    Map<String, JsonNode> servers = new LinkedHashMap<>();
    Stream.concat(
            PLACES.stream().map(root::at),
            Stream.of(root.path("projects").path(project.toString()).path("mcpServers")))
        .forEach(place -> place.forEachEntry(servers::put));
    if (servers.isEmpty()) {
      throw new ConfigException(
          file + " lists no server. Name a client's file that has \"mcpServers\" or \"servers\"");
    }
    return servers;
  }

  private static JsonNode read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      if (bytes.length > MOST_BYTES) {
        throw new ConfigException(file + " is larger than 64 MiB. Name a client's JSON settings");
      }
      return JSON.readTree(bytes);
    } catch (NoSuchFileException e) {
      throw new ConfigException(file + ": there is no such file. Name a client's JSON settings", e);
    } catch (AccessDeniedException e) {
      throw new ConfigException(file + ": this user may not read it. Check its mode", e);
    } catch (JsonProcessingException e) {
      JsonLocation at = requireNonNullElse(e.getLocation(), JsonLocation.NA);
      String cause = String.valueOf(e.getOriginalMessage());
      throw new ConfigException(
          "%s:%d: %s near column %d. %s"
              .formatted(
                  file,
                  Math.max(1, at.getLineNr()),
                  cause.startsWith("Duplicate") ? "a key is repeated" : "this is not JSON",
                  Math.max(1, at.getColumnNr()),
                  cause.contains("UTF-8") ? "Save the file as UTF-8" : "Correct it"));
    } catch (IOException e) {
      throw new ConfigException(file + " cannot be read as text. Name a client's JSON settings");
    }
  }
}
