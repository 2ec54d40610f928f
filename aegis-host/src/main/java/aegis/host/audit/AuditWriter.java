package aegis.host.audit;

import aegis.host.notice.Notices;
import aegis.host.thread.Workers;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes one host's records to the audit log, which any number of hosts may share.
 *
 * <p>A step that grants something calls {@link #append}, and happens only if that succeeds. A step
 * that has happened, or must happen regardless, calls {@link #note}: if the log cannot be written,
 * the record waits in a backlog. A written record has reached the kernel, so it outlives a crash of
 * the host; it is not forced to the disk.
 */
public final class AuditWriter implements AutoCloseable {
  /** When a new file is begun, and how many are kept. */
  public record Rotation(long bytes, int files) {
    public static final Rotation DEFAULT = new Rotation(16L << 20, 64);
  }

  public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(20);

  /** Long enough for other writers to finish, so that a healthy log has the record on return. */
  private static final Duration NOTE_TIMEOUT = Duration.ofMillis(250);

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(50);
  private static final Duration REPORT_AFTER = Duration.ofSeconds(3);
  private static final int MAX_BATCH = 256;
  private static final long HEALTHY = Long.MIN_VALUE;

  private final Path folder;
  private final Duration timeout;
  private final Workers workers;
  private final Notices notices;
  private final AuditBacklog backlog;
  private final ChainWriter writer;

  /** Held for each try. Unlike a monitor it can be given up on, should the file system hang. */
  private final ReentrantLock writing = new ReentrantLock();

  /**
   * The first failed try since the last write. Timeouts count from here, so that writers which
   * queue behind each other are all refused within one timeout.
   */
  private final AtomicLong failingSince = new AtomicLong(HEALTHY);

  private final AtomicBoolean retryScheduled = new AtomicBoolean();
  private final AtomicBoolean failureReported = new AtomicBoolean();
  private volatile boolean closed;

  public AuditWriter(
      Path folder, Rotation rotation, Duration timeout, Workers workers, Notices notices) {
    this.folder = folder;
    this.timeout = timeout;
    this.workers = workers;
    this.notices = notices;
    String host =
        Long.toHexString(ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE).substring(8);
    backlog = new AuditBacklog(host);
    writer = new ChainWriter(new LogFiles(folder), rotation, host);
  }

  public Path folder() {
    return folder;
  }

  /** Returns how long a writer or a reader waits for the log's lock. */
  public Duration timeout() {
    return timeout;
  }

  /** Writes a record and returns its number. A failure's message has the cause and the fix. */
  public long append(AuditEntry entry) throws IOException {
    return append(entry, () -> true);
  }

  /** As {@link #append(Entry)}, but stops waiting for the lock once the record is not wanted. */
  public long append(AuditEntry entry, BooleanSupplier wanted) throws IOException {
    return write(entry, timeout, wanted);
  }

  /** Records what has happened. If the log is locked or full, the record follows when it can. */
  public void note(AuditEntry entry) {
    backlog.add(entry);
    flush(NOTE_TIMEOUT);
  }

  /** As {@link #note}, but does no I/O, for a caller that holds a lock or is ending a call. */
  public void noteLater(AuditEntry entry) {
    backlog.add(entry);
    scheduleRetry();
  }

  /** Writes the waiting records of this host and of closed hosts, if the log allows that now. */
  public void catchUp() {
    try {
      if (!PendingFiles.list(folder).isEmpty()) {
        writer.closeFiles();
        write(null, NOTE_TIMEOUT, () -> true);
      }
    } catch (IOException absentOrUnwritable) {
      // The reader gets the log as it is.
    }
    flush(NOTE_TIMEOUT);
  }

  private void flush(Duration limit) {
    try {
      if (!backlog.isEmpty()) {
        write(null, limit, () -> true);
      }
    } catch (IOException e) {
      if (closed) {
        saveBacklog();
        return;
      }
      if (failingFor() >= REPORT_AFTER.toNanos() && !failureReported.getAndSet(true)) {
        notices.announce(
            "the audit log in %s cannot be written (%s). No call starts until it can be"
                .formatted(folder, e.getCause() == null ? "it is locked" : cause(e.getCause())));
      }
      scheduleRetry();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The retry is never cancelled.
  private void scheduleRetry() {
    if (!retryScheduled.getAndSet(true)) {
      workers.after(
          RETRY_INTERVAL,
          () -> {
            retryScheduled.set(false);
            flush(Duration.ZERO);
          });
    }
  }

  private long failingFor() {
    long since = failingSince.get();
    return since == HEALTHY ? 0 : System.nanoTime() - since;
  }

  /** Writes the backlog, and then the entry if there is one. An interrupt does not stop this. */
  private long write(@Nullable AuditEntry entry, Duration limit, BooleanSupplier wanted)
      throws IOException {
    long began = System.nanoTime();
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        OptionalLong written = tryWrite(entry);
        if (written.isPresent()) {
          return written.getAsLong();
        }
        failingSince.compareAndSet(HEALTHY, System.nanoTime());
        long waited = Math.max(System.nanoTime() - began, failingFor());
        if (waited >= limit.toNanos() || !wanted.getAsBoolean()) {
          throw new IOException(
              "the audit log in %s cannot be written: %s. End or resume it, or set AEGIS_STATE to another folder"
                  .formatted(folder, HeadFile.stillLocked(limit).getMessage()));
        }
        LockSupport.parkNanos(HeadFile.pauseAfter(waited));
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private OptionalLong tryWrite(@Nullable AuditEntry entry) throws IOException {
    if (!lock(RETRY_INTERVAL)) {
      return OptionalLong.empty();
    }
    try {
      while (true) {
        List<PendingRecord> batch = backlog.peek(MAX_BATCH);
        int fromBacklog = batch.size();
        if (entry != null && fromBacklog < MAX_BATCH) {
          batch.add(backlog.stamp(entry));
        }
        OptionalLong last = writer.tryWrite(batch);
        if (last.isEmpty()) {
          return last;
        }
        backlog.removeOldest(fromBacklog);
        failingSince.set(HEALTHY);
        if (failureReported.getAndSet(false)) {
          notices.announce("the audit log can be written again");
        }
        if (fromBacklog < MAX_BATCH) {
          return last;
        }
      }
    } catch (IOException e) {
      failingSince.compareAndSet(HEALTHY, System.nanoTime());
      throw new IOException(
          "the audit log in %s cannot be written (%s). Make room or mend its modes, or set AEGIS_STATE to another folder"
              .formatted(folder, cause(e)),
          e);
    } finally {
      if (closed) {
        writer.closeFiles();
      }
      writing.unlock();
    }
  }

  private boolean lock(Duration limit) {
    try {
      return writing.tryLock() || writing.tryLock(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private static String cause(Throwable e) {
    return String.valueOf(e instanceof FileSystemException ? e : e.getMessage());
  }

  /** Moves the backlog to a file that the next host appends, since this one may exit now. */
  private void saveBacklog() {
    if (!lock(CLOSE_TIMEOUT)) {
      notices.announce("audit records may be lost, since a write in " + folder + " hangs");
      return;
    }
    List<PendingRecord> records = backlog.peek(Integer.MAX_VALUE);
    try {
      if (!records.isEmpty()) {
        notices.announce(
            "the audit log cannot be written now. The next host to open it adds %d waiting records, from %s"
                .formatted(records.size(), PendingFiles.save(folder, records)));
      }
    } catch (IOException e) {
      notices.announce(
          "%d audit records are lost, since nothing can be written in %s (%s)"
              .formatted(records.size(), folder, cause(e)));
    } finally {
      backlog.removeOldest(records.size());
      writing.unlock();
    }
  }

  /** Writes or saves the backlog, and frees the descriptors. A later record is still written. */
  @Override
  public void close() {
    failingSince.set(HEALTHY);
    flush(CLOSE_TIMEOUT);
    closed = true;
    flush(Duration.ZERO);
    if (lock(CLOSE_TIMEOUT)) {
      try {
        writer.closeFiles();
      } finally {
        writing.unlock();
      }
    }
  }
}
