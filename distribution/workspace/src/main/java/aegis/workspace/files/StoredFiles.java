package aegis.workspace.files;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Reads and writes the module's own files. A crash leaves the old content or the new. */
public final class StoredFiles {
  /** The version of every JSON file in a workspace's folder, and of that folder's layout. */
  public static final int VERSION = 1;

  private static final ObjectMapper JSON = new ObjectMapper();

  private StoredFiles() {}

  /** Starts the content of a file. */
  public static ObjectNode newDocument() {
    return JSON.createObjectNode().put("version", VERSION);
  }

  /** Returns nothing if there is no such file, and throws if it is damaged or too new. */
  public static Optional<ObjectNode> read(Path file) throws IOException {
    JsonNode document;
    try (InputStream in = Files.newInputStream(file)) {
      document = JSON.readTree(in);
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    } catch (JsonProcessingException e) {
      throw new IOException(file + " is damaged", e);
    }
    if (!(document instanceof ObjectNode object) || !document.path("version").isInt()) {
      throw new IOException(file + " is damaged");
    }
    if (object.path("version").asInt() != VERSION) {
      throw new IOException(
          "%s has version %s, but this Aegis reads version %d. Upgrade Aegis"
              .formatted(file, object.path("version"), VERSION));
    }
    return Optional.of(object);
  }

  public static void write(Path file, ObjectNode document) throws IOException {
    replace(file, JSON.writeValueAsBytes(document), "rw-------");
  }

  public static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  public static void putTexts(ObjectNode object, String key, Collection<?> values) {
    ArrayNode array = object.putArray(key);
    values.forEach(value -> array.add(value.toString()));
  }

  static void replace(Path file, byte[] content, String permissions) throws IOException {
    Path partial =
        file.resolveSibling(
            file.getFileName() + "." + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    try {
      try (FileChannel out =
          FileChannel.open(
              partial,
              Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions)))) {
        Channels.newOutputStream(out).write(content);
        out.force(false);
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }
}
