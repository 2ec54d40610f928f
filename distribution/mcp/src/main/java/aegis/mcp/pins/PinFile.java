package aegis.mcp.pins;

import aegis.host.config.ConfigException;
import aegis.mcp.files.PrivateFiles;
import aegis.mcp.files.Stamp;
import aegis.mcp.wire.Json;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where one server's pins are kept. Gateways and {@code pins approve} share it, under a lock. */
public final class PinFile {
  /** A file lock belongs to the whole process, so threads must take turns by other means. */
  private static final Object WRITING = new Object();

  private final Path file;
  private final Path config;
  private final String server;
  private volatile @Nullable Cached cached;

  private record Cached(Stamp stamp, Pins pins) {}

  /** Takes the file's path, and the names to write into it for whoever looks. */
  public PinFile(Path file, Path config, String server) {
    this.file = file;
    this.config = config;
    this.server = server;
  }

  public Stamp stamp() {
    return Stamp.of(file);
  }

  /**
   * Returns the pins, or nothing if the server was never seen.
   *
   * @throws ConfigException if the file is unusable, which must never count as a first sight
   */
  public Optional<Pins> read() {
    Stamp now = stamp();
    Cached known = cached;
    if (known == null || !known.stamp().equals(now)) {
      try {
        known = new Cached(now, Pins.parse(Files.readAllBytes(file)));
        cached = known;
      } catch (NoSuchFileException e) {
        return Optional.empty();
      } catch (IOException e) {
        throw new ConfigException(
            ("the pins of \"%s\" cannot be read from %s: %s. Restore that file, or remove it to"
                    + " trust what the server next says")
                .formatted(server, file, e instanceof FileSystemException ? e : e.getMessage()),
            e);
      }
    }
    return Optional.of(known.pins());
  }

  /** Pins a first sighting, or notes how a later one differs. Returns the pins then in force. */
  public Pins see(Sighting seen) {
    Optional<Pins> known = read();
    if (known.isPresent() && known.get().noting(seen).equals(known.get())) {
      return known.get();
    }
    return update(old -> old.map(pins -> pins.noting(seen)).orElseGet(() -> Pins.approving(seen)));
  }

  /** Replaces the pins. */
  public void approve(Pins pins) {
    update(old -> pins);
  }

  private Pins update(Function<Optional<Pins>, Pins> change) {
    synchronized (WRITING) {
      try (FileChannel lock = PrivateFiles.open(file.resolveSibling(".lock"));
          FileLock held = lock.lock()) {
        cached = null;
        Pins pins = change.apply(read());
        PrivateFiles.replace(file, Json.line(pins.toJson(config.toString(), server)));
        return pins;
      } catch (IOException e) {
        throw new ConfigException(
            "the pins of \"%s\" cannot be written (%s). Make room, or set AEGIS_STATE to a folder of your own"
                .formatted(server, e),
            e);
      }
    }
  }
}
