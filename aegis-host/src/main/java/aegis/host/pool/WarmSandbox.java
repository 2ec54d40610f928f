package aegis.host.pool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import aegis.spi.FileGrant;
import aegis.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A sandbox that is being prepared, or waits, for a call that has not come yet. */
final class WarmSandbox {
  private static final Logger LOG = LoggerFactory.getLogger(WarmSandbox.class);

  private final ResolvedTool plan;
  private final Workers workers;
  private final CompletableFuture<Optional<Sandbox>> prepared = new CompletableFuture<>();
  private final CompletableFuture<Void> gone = new CompletableFuture<>();
  private volatile List<Object> shown = List.of();
  private @Nullable Thread maker;
  private boolean discarded;

  WarmSandbox(ResolvedTool plan, Workers workers) {
    this.plan = plan;
    this.workers = workers;
  }

  ResolvedTool tool() {
    return plan;
  }

  /** Completes once the sandbox is a call's, or has been freed, or could not be made. */
  CompletableFuture<Void> gone() {
    return gone;
  }

  void prepare() {
    Sandbox sandbox = null;
    try {
      if (takeOver()) {
        shown = identities();
        sandbox = plan.rung().prepare(plan.spec());
      }
    } catch (Throwable failure) {
      LOG.debug("{} could not prepare a sandbox ahead", plan.rung(), failure);
    }
    stepDown();
    prepared.complete(Optional.ofNullable(sandbox));
    if (sandbox == null) {
      gone.complete(null);
    }
  }

  private synchronized boolean takeOver() {
    maker = Thread.currentThread();
    return !discarded;
  }

  private synchronized void stepDown() {
    maker = null;
    Thread.interrupted();
  }

  /**
   * A sandbox holds on to the very files that it was made with, so it is of no use once one has
   * been replaced. The system's folders never are, but a package manager replaces its files.
   */
  private List<Object> identities() {
    List<Object> identities = new ArrayList<>();
    for (FileGrant file : plan.spec().files()) {
      if (!file.isSystem() || !file.isDirectory()) {
        try {
          identities.add(
              Files.readAttributes(Path.of(file.path()), BasicFileAttributes.class, NOFOLLOW_LINKS)
                  .fileKey());
        } catch (IOException missing) {
          identities.add(new Object());
        }
      }
    }
    return identities;
  }

  /** Waits for the sandbox, and hands it over if it is as good as a new one. */
  Optional<Sandbox> claim() throws InterruptedException {
    Optional<Sandbox> sound = Optional.empty();
    try {
      sound = prepared.get().filter(sandbox -> sandbox.isAlive() && shown.equals(identities()));
    } catch (ExecutionException | RuntimeException | LinkageError e) {
      LOG.debug("{} could not vouch for a sandbox", plan.rung(), e);
    } finally {
      if (sound.isEmpty()) {
        discard();
      } else {
        gone.complete(null);
      }
    }
    return sound;
  }

  /** Frees the sandbox in the background. */
  @SuppressWarnings("FutureReturnValueIgnored") // Freeing catches all that the rung throws.
  synchronized void discard() {
    discarded = true;
    if (maker != null) {
      maker.interrupt();
    }
    prepared.thenAcceptAsync(this::free, workers::executeEventually);
    // A rung that hangs must not keep its share of the reserve for good.
    Future<?> timer = workers.after(workers.timeouts().toDie(), () -> gone.complete(null));
    gone.thenRun(() -> timer.cancel(false));
  }

  private void free(Optional<Sandbox> sandbox) {
    try {
      sandbox.ifPresent(Sandbox::close);
    } catch (Throwable failure) {
      plan.rung().reportFailure("close a sandbox", failure);
    } finally {
      gone.complete(null);
    }
  }
}
