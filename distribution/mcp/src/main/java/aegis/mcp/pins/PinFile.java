package aegis.mcp.pins;

import aegis.host.config.ConfigException;
import aegis.mcp.files.FileVersion;
import aegis.mcp.files.PrivateFiles;
import aegis.mcp.wire.Json;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where one server's pins are kept. Gateways and {@code pins approve} share it, under a lock. Pins
 * that have been read stay in force if the file is then deleted or damaged.
 */
public final class PinFile {
  /** A file lock belongs to the whole process, so threads must take turns by other means. */
  private static final ReentrantLock WRITING = new ReentrantLock();

  private static final Duration MAX_WAIT_FOR_LOCK = Duration.ofSeconds(10);

  private static final FileVersion UNREAD = new FileVersion("unread", 0, 0);

  private final Path file;
  private final Path config;
  private final String server;
  private final Consumer<String> operator;
  private final AtomicReference<@Nullable Cached> cached = new AtomicReference<>();

  /** The pins in force. They are lost if the file with this stamp does not hold them. */
  private record Cached(FileVersion stamp, Pins pins, boolean isLost) {}

  /**
   * Takes the file's path, and the names to write into it for whoever looks.
   *
   * @param operator is told of a fault that leaves the pins in force
   */
  public PinFile(Path file, Path config, String server, Consumer<String> operator) {
    this.file = file;
    this.config = config;
    this.server = server;
    this.operator = operator;
  }

  /** Returns the pins as they were last read, without a look at the file. */
  public Optional<Pins> known() {
    return Optional.ofNullable(cached.get()).map(Cached::pins);
  }

  /**
   * Returns the pins, or nothing if the server was never seen.
   *
   * @throws ConfigException if the file is unusable and was never read, which must not count as a
   *     first sight
   */
  public Optional<Pins> read() {
    while (true) {
      Cached known = cached.get();
      FileVersion now = FileVersion.of(file);
      if (known != null && known.stamp().equals(now)) {
        return Optional.of(known.pins());
      }
      try {
        cached.compareAndSet(known, new Cached(now, Pins.parse(Files.readAllBytes(file)), false));
      } catch (IOException e) {
        if (known != null) {
          keep(known, now, e);
        } else if (e instanceof NoSuchFileException) {
          return Optional.empty();
        } else {
          throw new ConfigException(
              "%s. Restore that file, or remove it to trust what the server next says"
                  .formatted(describe(e)),
              e);
        }
      }
    }
  }

  private void keep(Cached known, FileVersion now, IOException cause) {
    if (cached.compareAndSet(known, new Cached(now, known.pins(), true)) && !known.isLost()) {
      operator.accept(
          "%s. Those that were in force stay until this gateway stops. Restore that file, or pin the server anew: aegis pins approve --config %s %s"
              .formatted(describe(cause), config, server));
    }
  }

  private String describe(IOException cause) {
    Object why =
        cause instanceof NoSuchFileException
            ? "it is gone"
            : cause instanceof FileSystemException ? cause : String.valueOf(cause.getMessage());
    return "the pins of \"%s\" cannot be read from %s: %s".formatted(server, file, why);
  }

  private boolean isLost() {
    Cached known = cached.get();
    return known != null && known.isLost();
  }

  /** Pins a first sighting, or notes how a later one differs. Returns the pins then in force. */
  public Pins see(ObservedTools seen) {
    Optional<Pins> known = read();
    if (known.isPresent() && (isLost() || known.get().noting(seen).equals(known.get()))) {
      return known.get();
    }
    try {
      return update(
          old -> old.map(pins -> pins.noting(seen)).orElseGet(() -> Pins.approving(seen)));
    } catch (ConfigException unwritten) {
      // Only the note of what is withheld is lost, unless this was to be the first pin.
      Pins inForce = known.orElseThrow(() -> unwritten);
      operator.accept(String.valueOf(unwritten.getMessage()));
      return inForce;
    }
  }

  /** Replaces the pins. */
  public void approve(Pins pins) {
    update(old -> pins);
  }

  private Pins update(Function<Optional<Pins>, Pins> change) {
    long deadline = System.nanoTime() + MAX_WAIT_FOR_LOCK.toNanos();
    while (deadline - System.nanoTime() > 0) {
      Pins pins = WRITING.tryLock() ? tryUpdateAndUnlock(change) : null;
      if (pins != null) {
        return pins;
      }
      LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
    }
    throw new ConfigException(
        "the pins of \"%s\" cannot be written: %s has been locked for %d s. End the process that holds it"
            .formatted(server, file.resolveSibling(".lock"), MAX_WAIT_FOR_LOCK.toSeconds()));
  }

  /** Returns the new pins, or null if another process holds the lock. */
  private @Nullable Pins tryUpdateAndUnlock(Function<Optional<Pins>, Pins> change) {
    try (FileChannel lock = PrivateFiles.open(file.resolveSibling(".lock"));
        FileLock held = lock.tryLock()) {
      if (held == null) {
        return null;
      }
      // A file can change without changing its stamp, so it is read again in any case.
      cached.updateAndGet(
          known -> known == null ? null : new Cached(UNREAD, known.pins(), known.isLost()));
      Pins pins = change.apply(read());
      PrivateFiles.replace(file, Json.line(pins.toJson(config.toString(), server)));
      cached.set(new Cached(FileVersion.of(file), pins, false));
      return pins;
    } catch (IOException e) {
      throw new ConfigException(
          "the pins of \"%s\" cannot be written (%s). Make room, or set AEGIS_STATE to a folder of your own"
              .formatted(server, e),
          e);
    } finally {
      WRITING.unlock();
    }
  }
}
