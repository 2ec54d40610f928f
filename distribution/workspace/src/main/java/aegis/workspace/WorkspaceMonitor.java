package aegis.workspace;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.config.WorkspaceSettings;
import aegis.workspace.files.FileHelper;
import aegis.workspace.staging.StagedFolder;
import aegis.workspace.store.LastingFiles;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Watches one running sandbox. It stops the sandbox at its disk or idle limit, and records which
 * real files the tool has covered. It takes at most a twentieth of a processor.
 */
final class WorkspaceMonitor implements WorkspaceSandbox.Observer {
  private static final Duration MIN_INTERVAL = Duration.ofMillis(200);
  private static final int REST_FACTOR = 20;

  /** A longer measurement is not made for the sake of a note. */
  private static final Duration QUICK_SCAN = Duration.ofMillis(100);

  private static final long SLACK_WHEN_OVER = 1 << 20;

  private final WorkspaceServices services;
  private final LastingFiles files;
  private final WorkspaceSettings settings;
  private final long limit;
  private final long usageAtStart;
  private final Semaphore wakeUps = new Semaphore(0);
  private final CompletableFuture<Void> finished = new CompletableFuture<>();
  private final AtomicBoolean wasUsed = new AtomicBoolean();
  private volatile long scanNanos;

  WorkspaceMonitor(
      WorkspaceServices services,
      LastingFiles files,
      WorkspaceSettings settings,
      long usageAtStart) {
    this.services = services;
    this.files = files;
    this.settings = settings;
    this.usageAtStart = usageAtStart;
    limit = settings.disk().orElse(Long.MAX_VALUE);
  }

  /** A workspace that is over its limit still runs steps, so that they can remove files. */
  private boolean startedOverLimit() {
    return usageAtStart > limit;
  }

  OptionalLong maxFileSize() {
    return startedOverLimit() ? OptionalLong.of(0) : settings.disk();
  }

  @Override
  public void used(WorkspaceSandbox sandbox) {
    if (startedOverLimit()) {
      // The next step gets a new sandbox, in which files may grow if there is room again.
      sandbox.killIfIdle(Duration.ZERO, StepEnding.atDiskLimit(overLimit()));
    }
    if (!wasUsed.getAndSet(true)) {
      wakeUps.release();
    }
  }

  @Override
  public Optional<String> diskNote() {
    if (startedOverLimit()) {
      return Optional.of(overLimit());
    }
    if (settings.disk().isEmpty() || scanNanos > QUICK_SCAN.toNanos()) {
      return Optional.empty();
    }
    try (FileHelper helper = services.programs().startFileHelper()) {
      return files.usage(helper) > limit ? Optional.of(overLimit()) : Optional.empty();
    } catch (IOException unknown) {
      return Optional.empty();
    }
  }

  private String overLimit() {
    return "the workspace is over its disk limit of %s, so no file can grow. Remove files or snapshots"
        .formatted(Limits.unset().withOutput(limit).describe(Limit.OUTPUT));
  }

  /** Completes when the sandbox is dead, and all that it did has been recorded. */
  CompletableFuture<Void> finished() {
    return finished;
  }

  /** Returns when the sandbox has ended. A sandbox that cannot be watched is killed. */
  @SuppressWarnings("FutureReturnValueIgnored") // Releasing cannot fail.
  void watch(WorkspaceSandbox sandbox) {
    sandbox.ended().thenRun(wakeUps::release);
    try (FileHelper helper = services.programs().startFileHelper()) {
      long nextScan = System.nanoTime() + MIN_INTERVAL.toNanos();
      long nextRecord = System.nanoTime();
      while (!sandbox.ended().isDone()) {
        long until =
            Math.min(
                MIN_INTERVAL.toNanos(),
                (wasUsed.get() ? Math.min(nextScan, nextRecord) : nextScan) - System.nanoTime());
        boolean unused = wakeUps.tryAcquire(until, TimeUnit.NANOSECONDS);
        settings
            .idle()
            .ifPresent(
                idle -> sandbox.killIfIdle(idle, StepEnding.severed("the workspace was idle")));
        long now = System.nanoTime();
        if (now - nextRecord >= 0 && wasUsed.getAndSet(false)) {
          recordOriginals(helper);
          nextRecord = restAfter(now);
        }
        if (now - nextScan >= 0) {
          checkDisk(sandbox, helper);
          recordOriginals(helper);
          scanNanos = System.nanoTime() - now;
          nextScan = restAfter(now);
        }
      }
      recordOriginals(helper);
    } catch (IOException | InterruptedException | RuntimeException e) {
      sandbox.kill(
          StepEnding.failed("the workspace was stopped, since its files could not be watched"));
      services
          .host()
          .notice(
              "a workspace was stopped, since its files could not be watched: " + e.getMessage());
    } finally {
      sandbox.ended().thenRun(() -> finished.complete(null));
    }
  }

  private static long restAfter(long began) {
    long now = System.nanoTime();
    return now + Math.max(MIN_INTERVAL.toNanos(), REST_FACTOR * (now - began));
  }

  private void checkDisk(WorkspaceSandbox sandbox, FileHelper helper) throws IOException {
    if (settings.disk().isPresent()
        && files.usage(helper) - (startedOverLimit() ? SLACK_WHEN_OVER : 0)
            > Math.max(limit, usageAtStart)) {
      String message = "all processes were killed, since " + overLimit();
      sandbox.kill(StepEnding.atDiskLimit(message));
      services.host().notice(message);
    }
  }

  private void recordOriginals(FileHelper helper) {
    for (StagedFolder folder : files.staged()) {
      try {
        folder.recordOriginals(helper);
      } catch (IOException fullOrDamaged) {
        // It is tried again. Until then, the user's changes are still told by their times.
      }
    }
  }
}
