package aegis.host.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import aegis.host.rung.StateFolder;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends to the audit log, which any number of hosts may share. A record reaches the kernel before
 * {@link #append} returns, so it outlives a crash of the host; it is not forced to the disk.
 */
public final class Journal implements AutoCloseable {
  /** When a new file is begun, and how many are kept. */
  public record Rotation(long bytes, int files) {
    public static final Rotation USUAL = new Rotation(16L << 20, 64);
  }

  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

  private final Segments segments;
  private final Rotation rotation;
  private final String host =
      Long.toHexString(ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE).substring(8);

  private @Nullable Position position;
  private boolean closed;

  public Journal(Path folder, Rotation rotation) {
    segments = new Segments(folder);
    this.rotation = rotation;
  }

  public Path folder() {
    return segments.folder();
  }

  /** Writes a record and returns its number. A failure's message has the cause and the fix. */
  public long append(Entry entry) throws IOException {
    synchronized (Head.monitor()) {
      try {
        if (position != null) {
          try (FileLock lock = position.head.lock()) {
            if (position.isCurrent()) {
              return position.write(entry);
            }
          }
          forget();
        }
        StateFolder.makePrivate(folder());
        position = new Position();
        try (FileLock lock = position.head.lock()) {
          position.find();
          return position.write(entry);
        }
      } catch (IOException | ConfigException e) {
        forget();
        throw new IOException(
            "the audit log in %s cannot be written (%s). Make room or mend its modes, or set AEGIS_STATE to another folder"
                .formatted(folder(), e instanceof FileSystemException ? e : e.getMessage()),
            e);
      } finally {
        if (closed) {
          forget();
        }
      }
    }
  }

  /** Writes a record of what has happened, or must happen whether or not it can be recorded. */
  public void note(Entry entry) {
    try {
      append(entry);
    } catch (IOException e) {
      LOG.warn("A record was lost: {}", e.getMessage());
    }
  }

  private void forget() {
    Position old = position;
    position = null;
    if (old != null) {
      try (Head head = old.head;
          OutputStream out = old.out) {
        LOG.trace("Leaving {}", old.file);
      } catch (IOException e) {
        LOG.warn("The audit log did not close cleanly", e);
      }
    }
  }

  /** Frees the descriptors. A record that comes later is still written. */
  @Override
  public void close() {
    synchronized (Head.monitor()) {
      closed = true;
      forget();
    }
  }

  /** Where this host last left the log. It is used only under the head's lock. */
  private final class Position {
    final Head head = new Head(segments, true);
    final MessageDigest digest = Link.digest();
    File file = segments.file(1).toFile();
    OutputStream out = OutputStream.nullOutputStream();
    long size;
    Link last = Link.START;

    Position() throws IOException {}

    /** By its name, so that this also notices a file that was moved or removed. */
    boolean isCurrent() {
      return size < rotation.bytes() && file.length() == size;
    }

    void find() throws IOException {
      NavigableSet<Long> numbers = segments.numbers();
      long number = numbers.isEmpty() ? 1 : numbers.last();
      Tail tail = new Tail(Optional.empty(), new byte[0]);
      if (!numbers.isEmpty()) {
        tail = Tail.of(segments.file(number), digest);
        size = Files.size(segments.file(number)) - tail.torn().length;
      }
      // Going on from a head that is ahead of the file keeps the loss of records visible.
      Link noted = head.read();
      last = tail.last().filter(link -> link.seq() > noted.seq()).orElse(noted);
      if (tail.torn().length > 0) {
        try (RandomAccessFile torn = new RandomAccessFile(segments.file(number).toFile(), "rw")) {
          torn.setLength(size);
        }
      }
      if (size >= rotation.bytes()) {
        // The next file is empty until its first record, and the head alone then knows the last.
        head.write(last);
        number++;
        size = 0;
        for (long old : numbers.headSet(number - rotation.files(), true)) {
          Files.deleteIfExists(segments.file(old));
        }
      }
      file = segments.file(number).toFile();
      out = new FileOutputStream(file, true);
      if (tail.torn().length > 0) {
        String fragment = new String(tail.torn(), UTF_8);
        write(new Entry("repair").put("bytes", tail.torn().length).put("fragment", fragment));
      }
    }

    long write(Entry entry) throws IOException {
      Link.Line line = last.then(host, entry, digest);
      byte[] bytes = Arrays.copyOf(line.bytes(), line.bytes().length + 1);
      bytes[bytes.length - 1] = '\n';
      out.write(bytes);
      size += bytes.length;
      last = line.link();
      head.write(last);
      return last.seq();
    }
  }
}
