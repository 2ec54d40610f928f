package aegis.host.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import aegis.host.environment.StateFolder;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds records to the end of the hash chain, under the lock that all hosts of a log share. */
final class ChainWriter {
  private static final Logger LOG = LoggerFactory.getLogger(ChainWriter.class);

  private final LogFiles logFiles;
  private final AuditWriter.Rotation rotation;
  private final String host;
  private @Nullable Position position;

  ChainWriter(LogFiles logFiles, AuditWriter.Rotation rotation, String host) {
    this.logFiles = logFiles;
    this.rotation = rotation;
    this.host = host;
  }

  /**
   * Writes all of the records or none, and returns the number of the last. Returns nothing, without
   * waiting, if another process holds the lock.
   */
  OptionalLong tryWrite(List<PendingRecord> records) throws IOException {
    synchronized (HeadFile.monitor()) {
      try {
        if (position != null) {
          try (FileLock lock = position.head.tryLock()) {
            if (lock == null) {
              return OptionalLong.empty();
            }
            if (position.isCurrent()) {
              return OptionalLong.of(position.write(records));
            }
          }
          closeFiles();
        }
        StateFolder.makePrivate(logFiles.folder());
        position = new Position();
        try (FileLock lock = position.head.tryLock()) {
          if (lock == null) {
            return OptionalLong.empty();
          }
          position.find();
          return OptionalLong.of(position.write(records));
        }
      } catch (IOException e) {
        closeFiles();
        throw e;
      } catch (ConfigException e) {
        throw new IOException(e.getMessage(), e);
      }
    }
  }

  /** Frees the descriptors. The next write opens the log again. */
  void closeFiles() {
    synchronized (HeadFile.monitor()) {
      Position old = position;
      position = null;
      if (old != null) {
        try (HeadFile head = old.head;
            OutputStream out = old.out) {
          LOG.trace("Leaving {}", old.file);
        } catch (IOException e) {
          LOG.warn("The audit log did not close cleanly", e);
        }
      }
    }
  }

  /** Where this host last left the log. It is used only under the head's lock. */
  private final class Position {
    final HeadFile head = new HeadFile(logFiles, true);
    final MessageDigest digest = ChainLink.digest();
    File file = logFiles.file(1).toFile();
    OutputStream out = OutputStream.nullOutputStream();
    ChainLink last = ChainLink.START;

    /** Negative until {@link #find} has run. */
    long size = -1;

    Position() throws IOException {}

    /** Checks the file by its name, so that this also notices one that was moved or removed. */
    boolean isCurrent() {
      return size < rotation.bytes() && file.length() == size;
    }

    /** Finds the end of the chain, and appends what earlier hosts left unfinished. */
    void find() throws IOException {
      NavigableSet<Long> numbers = logFiles.numbers();
      long number = numbers.isEmpty() ? 1 : numbers.last();
      LogTail tail = new LogTail(Optional.empty(), new byte[0]);
      size = 0;
      if (!numbers.isEmpty()) {
        tail = LogTail.of(logFiles.file(number), digest);
        size = Files.size(logFiles.file(number)) - tail.torn().length;
      }
      // If the head is ahead of the file, records were removed. Continuing from it keeps that gap.
      ChainLink inHead = head.read();
      last = tail.last().filter(link -> link.seq() > inHead.seq()).orElse(inHead);
      file = logFiles.file(number).toFile();
      if (tail.torn().length > 0) {
        truncate();
      }
      // A new file is empty until its first record, so the head must know the last. Writing it now
      // also reserves its room on the disk.
      head.write(last);
      if (size >= rotation.bytes()) {
        file = logFiles.file(++number).toFile();
        size = 0;
        for (long old : numbers.headSet(number - rotation.files(), true)) {
          Files.deleteIfExists(logFiles.file(old));
        }
      }
      out = new FileOutputStream(file, true);
      if (tail.torn().length > 0) {
        AuditEntry repair = new AuditEntry("repair").put("bytes", tail.torn().length);
        repair.put("fragment", new String(tail.torn(), UTF_8));
        write(List.of(new PendingRecord(System.currentTimeMillis(), host, repair.fields())));
      }
      for (Path pending : PendingFiles.list(logFiles.folder())) {
        Optional<List<PendingRecord>> records = PendingFiles.read(pending);
        if (records.isPresent()) {
          write(records.get());
          Files.delete(pending);
        }
      }
    }

    long write(List<PendingRecord> records) throws IOException {
      ByteArrayOutputStream lines = new ByteArrayOutputStream(1024);
      ChainLink end = last;
      for (PendingRecord record : records) {
        ChainLink.Line line = end.then(record, digest);
        lines.writeBytes(line.bytes());
        lines.write('\n');
        end = line.link();
      }
      try {
        lines.writeTo(out);
        head.write(end);
      } catch (IOException e) {
        truncate();
        throw e;
      }
      size += lines.size();
      last = end;
      return last.seq();
    }

    private void truncate() throws IOException {
      try (RandomAccessFile torn = new RandomAccessFile(file, "rw")) {
        torn.setLength(size);
      }
    }
  }
}
