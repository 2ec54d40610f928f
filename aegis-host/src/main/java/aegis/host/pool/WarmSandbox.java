package aegis.host.pool;

import aegis.host.resolve.FileIdentities;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import aegis.spi.Sandbox;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A sandbox that is being prepared, or waits, for a call that has not come yet. */
final class WarmSandbox {
  private static final Logger LOG = LoggerFactory.getLogger(WarmSandbox.class);

  private final ResolvedTool resolved;
  private final Workers workers;
  private final CompletableFuture<Optional<Sandbox>> prepared = new CompletableFuture<>();
  private final CompletableFuture<Void> gone = new CompletableFuture<>();
  private volatile BooleanSupplier hasSameFiles = () -> false;
  private @Nullable Thread preparingThread;
  private boolean discarded;

  WarmSandbox(ResolvedTool resolved, Workers workers) {
    this.resolved = resolved;
    this.workers = workers;
  }

  ResolvedTool tool() {
    return resolved;
  }

  /** Completes once a call has taken the sandbox, or has been freed, or could not be made. */
  CompletableFuture<Void> gone() {
    return gone;
  }

  void prepare() {
    Sandbox sandbox = null;
    try {
      if (beginPreparing()) {
        FileIdentities files = new FileIdentities(resolved.spec());
        List<Object> before = files.read();
        hasSameFiles = () -> before.equals(files.read());
        sandbox = resolved.rung().prepare(resolved.spec());
      }
    } catch (Throwable failure) {
      LOG.debug("{} could not prepare a sandbox ahead", resolved.rung(), failure);
    }
    endPreparing();
    prepared.complete(Optional.ofNullable(sandbox));
    if (sandbox == null) {
      gone.complete(null);
    }
  }

  private synchronized boolean beginPreparing() {
    preparingThread = Thread.currentThread();
    return !discarded;
  }

  private synchronized void endPreparing() {
    preparingThread = null;
    Thread.interrupted();
  }

  /** Waits for the sandbox, and returns it if it is alive and its files are unchanged. */
  Optional<Sandbox> claim() throws InterruptedException {
    Optional<Sandbox> usable = Optional.empty();
    try {
      usable = prepared.get().filter(sandbox -> sandbox.isAlive() && hasSameFiles.getAsBoolean());
    } catch (ExecutionException | RuntimeException | LinkageError e) {
      LOG.debug("{} could not vouch for a sandbox", resolved.rung(), e);
    } finally {
      if (usable.isEmpty()) {
        discard();
      } else {
        gone.complete(null);
      }
    }
    return usable;
  }

  /** Frees the sandbox in the background. */
  @SuppressWarnings("FutureReturnValueIgnored") // Freeing catches all that the rung throws.
  synchronized void discard() {
    discarded = true;
    if (preparingThread != null) {
      preparingThread.interrupt();
    }
    prepared.thenAcceptAsync(this::free, workers::executeEventually);
    // A rung that hangs must not keep its share of the reserve for good.
    Future<?> timer = workers.after(workers.timeouts().toKill(), () -> gone.complete(null));
    gone.thenRun(() -> timer.cancel(false));
  }

  private void free(Optional<Sandbox> sandbox) {
    try {
      sandbox.ifPresent(Sandbox::close);
    } catch (Throwable failure) {
      resolved.rung().reportFailure("close a sandbox", failure);
    } finally {
      gone.complete(null);
    }
  }
}
