package aegis.host.audit;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads a log and verifies its chain. Hosts may be writing to it meanwhile. */
public final class ChainReader {
  /** Takes a whole line, without its newline. */
  public interface Visitor {
    void visit(Path file, long lineNumber, byte[] line) throws IOException;
  }

  private static final int MAX_FAULTS = 100;

  private final MessageDigest digest = ChainLink.digest();
  private final List<String> faults = new ArrayList<>();
  private final LogFiles logFiles;
  private final ChainLink inHead;
  private @Nullable ChainLink last;
  private long first;
  private long records;

  /** Whether the next record may follow something other than {@link #last}. */
  private boolean afterBadLine;

  private ChainReader(LogFiles logFiles, ChainLink inHead) {
    this.logFiles = logFiles;
    this.inHead = inHead;
  }

  /**
   * Visits each line, oldest first. A last line with no newline is skipped: it is being written, or
   * a crash cut it short.
   */
  public static void lines(Path folder, Visitor visitor) throws IOException {
    LogFiles logFiles = new LogFiles(folder);
    for (long number : Files.notExists(folder) ? Set.<Long>of() : logFiles.numbers()) {
      Path file = logFiles.file(number);
      try (InputStream in = Files.newInputStream(file)) {
        split(in, file, visitor);
      } catch (NoSuchFileException rotatedAway) {
        // It was the oldest.
      }
    }
  }

  private static void split(InputStream in, Path file, Visitor visitor) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    byte[] block = new byte[1 << 16];
    long lineNumber = 0;
    for (int count; (count = in.read(block)) >= 0; ) {
      int start = 0;
      for (int i = 0; i < count; i++) {
        if (block[i] == '\n') {
          line.write(block, start, i - start);
          visitor.visit(file, ++lineNumber, line.toByteArray());
          line.reset();
          start = i + 1;
        }
      }
      line.write(block, start, count - start);
    }
  }

  /** Checks the whole chain. */
  public static ChainReader verify(Path folder, Duration timeout) throws IOException {
    LogFiles logFiles = new LogFiles(folder);
    ChainReader reader = new ChainReader(logFiles, inHead(logFiles, timeout));
    lines(folder, reader::check);
    long reached = reader.last == null ? 0 : reader.last.seq();
    if (reached < reader.inHead.seq() && !reader.afterBadLine) {
      reader.fault(
          "%s: the log ends at record %d, but %d were written"
              .formatted(folder, reached, reader.inHead.seq()));
    }
    return reader;
  }

  private static ChainLink inHead(LogFiles logFiles, Duration timeout) throws IOException {
    if (Files.notExists(logFiles.head())) {
      return ChainLink.START;
    }
    long began = System.nanoTime();
    for (long waited = 0; waited < timeout.toNanos(); waited = System.nanoTime() - began) {
      synchronized (HeadFile.monitor()) {
        try (HeadFile head = new HeadFile(logFiles, false);
            FileLock lock = head.tryLock()) {
          if (lock != null) {
            return head.read();
          }
        }
      }
      LockSupport.parkNanos(HeadFile.pauseAfter(waited));
    }
    throw HeadFile.stillLocked(timeout);
  }

  private void check(Path file, long lineNumber, byte[] bytes) {
    Optional<ChainLink.Line> line = ChainLink.parse(bytes, digest);
    if (line.isEmpty()) {
      fault(file + ":" + lineNumber + ": the line does not match its hash, or is no record");
      afterBadLine = true;
      return;
    }
    ChainLink link = line.get().link();
    boolean afterRotation = last == null && lineNumber == 1 && !file.equals(logFiles.file(1));
    ChainLink before = last == null ? ChainLink.START : last;
    boolean follows = link.seq() == before.seq() + 1 && line.get().previous().equals(before.hash());
    if (!follows && !afterBadLine && !afterRotation) {
      fault(
          "%s:%d: record %d does not follow from record %d: some were removed, moved or rewritten"
              .formatted(file, lineNumber, link.seq(), before.seq()));
    } else if (link.seq() == inHead.seq() && !link.hash().equals(inHead.hash())) {
      fault("%s:%d: record %d was rewritten".formatted(file, lineNumber, link.seq()));
    }
    first = last == null ? link.seq() : first;
    last = link;
    afterBadLine = false;
    records++;
  }

  private void fault(String text) {
    if (faults.size() < MAX_FAULTS) {
      faults.add(text);
    }
  }

  public List<String> faults() {
    return List.copyOf(faults);
  }

  public long records() {
    return records;
  }

  public long first() {
    return first;
  }

  public Optional<String> lastHash() {
    return Optional.ofNullable(last).map(ChainLink::hash);
  }
}
