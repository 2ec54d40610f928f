package aegis.daemon.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.Tool;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The tools that the operator has revoked: a file for each, in the state folder, until it is
 * restored.
 */
public final class RevokedTools {
  private static final int VERSION = 1;

  /** The tools that this process was told to revoke, and for which no file could be written. */
  private static final Set<String> UNSTORED = ConcurrentHashMap.newKeySet();

  private final Path folder;

  public RevokedTools(Path state) {
    folder = state.resolve("revoked");
  }

  /** A name's UTF-8 may be too long for a file, so the file is named by a hash. */
  private Path file(String tool) {
    return folder.resolve(UUID.nameUUIDFromBytes(tool.getBytes(UTF_8)).toString());
  }

  /** Returns why a tool may not be bound, if it is revoked, or if that cannot be told. */
  public Optional<String> reason(String tool) {
    return !UNSTORED.contains(tool) && (Files.notExists(folder) || Files.notExists(file(tool)))
        ? Optional.empty()
        : Optional.of("is revoked. To restore it: aegis revoke --restore " + tool);
  }

  /** As {@link #reason(String)}, in the form that a host's veto takes. */
  public Optional<String> reason(Tool tool) {
    return reason(tool.name());
  }

  public void add(String tool) throws IOException {
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Files.writeString(
        file(tool),
        ControlFrame.object().put("version", VERSION).put("tool", tool) + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.WRITE,
        StandardOpenOption.SYNC);
  }

  /** Keeps a tool revoked in this process, if it has no file. */
  void addIfUnstored(String tool) {
    if (reason(tool).isEmpty()) {
      UNSTORED.add(tool);
    }
  }

  /** Tells whether the tool was revoked. */
  public boolean remove(String tool) throws IOException {
    boolean wasUnstored = UNSTORED.remove(tool);
    return Files.deleteIfExists(file(tool)) || wasUnstored;
  }

  public List<String> names() throws IOException {
    Set<String> names = new TreeSet<>();
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
        for (Path file : files) {
          try {
            names.add(
                new ObjectMapper()
                    .readTree(file.toFile())
                    .path("tool")
                    .asText("(see " + file + ")"));
          } catch (JsonProcessingException damaged) {
            names.add("(see " + file + ")");
          }
        }
      }
    }
    return List.copyOf(names);
  }
}
