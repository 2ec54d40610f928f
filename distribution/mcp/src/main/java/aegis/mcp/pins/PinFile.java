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
 * The file that holds one server's pins. Gateways and {@code pins approve} share it, under a lock.
 * Pins that have been read stay in force if the file is then deleted or damaged.
 */
public final class PinFile {
  /** A file lock is held by the whole process, so threads need this lock as well. */
  private static final ReentrantLock WRITE_LOCK = new ReentrantLock();

  private static final Duration MAX_WAIT_FOR_LOCK = Duration.ofSeconds(10);

  private static final FileVersion UNREAD = new FileVersion("unread", 0, 0);

  private final Path file;
  private final Path config;
  private final String server;
  private final Consumer<String> operator;
  private final AtomicReference<@Nullable Cached> cached = new AtomicReference<>();

  /** The pins in force. {@code isLost} means that this version of the file no longer holds them. */
  private record Cached(FileVersion version, Pins pins, boolean isLost) {}

  /**
   * The config and the server are written into the file for human readers.
   *
   * @param operator is notified if the file becomes unusable while its pins stay in force
   */
  public PinFile(Path file, Path config, String server, Consumer<String> operator) {
    this.file = file;
    this.config = config;
    this.server = server;
    this.operator = operator;
  }

  /** Returns the pins as they were last read, without checking the file. */
  public Optional<Pins> known() {
    return Optional.ofNullable(cached.get()).map(Cached::pins);
  }

  /**
   * Returns the pins, or nothing if the server has never been pinned.
   *
   * @throws ConfigException if the file is unusable and was never read, so that a damaged file does
   *     not cause the server to be trusted again
   */
  public Optional<Pins> read() {
    while (true) {
      Cached known = cached.get();
      FileVersion now = FileVersion.of(file);
      if (known != null && known.version().equals(now)) {
        return Optional.of(known.pins());
      }
      try {
        cached.compareAndSet(known, new Cached(now, Pins.parse(Files.readAllBytes(file)), false));
      } catch (IOException e) {
        if (known != null) {
          keepCached(known, now, e);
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

  private void keepCached(Cached known, FileVersion now, IOException cause) {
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

  /**
   * Pins the tools if the server has no pins yet, and otherwise records what differs as withheld.
   * Returns the pins then in force.
   */
  public Pins observe(ObservedTools seen) {
    Optional<Pins> known = read();
    if (known.isPresent() && (isLost() || known.get().withWithheld(seen).equals(known.get()))) {
      return known.get();
    }
    try {
      return update(
          old -> old.map(pins -> pins.withWithheld(seen)).orElseGet(() -> Pins.approvingAll(seen)));
    } catch (ConfigException unwritten) {
      // If pins exist, only the record of what is withheld is lost. A first pin must be written.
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
      Pins pins = WRITE_LOCK.tryLock() ? tryUpdateAndUnlock(change) : null;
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
      // A file can change and keep its size and time, so it is always reread under the lock.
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
      WRITE_LOCK.unlock();
    }
  }
}
