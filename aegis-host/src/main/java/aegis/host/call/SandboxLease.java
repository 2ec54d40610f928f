package aegis.host.call;

import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.Launch;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Owns the sandbox of one call: takes it from the pool or has the rung make it, kills it, and frees
 * it. The call's own thread starts and closes it. Any thread may kill it.
 */
final class SandboxLease implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SandboxLease.class);

  private final ResolvedTool tool;
  private final @Nullable SandboxPool pool;
  private @Nullable Sandbox sandbox;
  private @Nullable Thread interruptible;
  private boolean killed;
  private volatile boolean started;
  private volatile boolean warm;

  SandboxLease(ResolvedTool tool, @Nullable SandboxPool pool) {
    this.tool = tool;
    this.pool = pool;
  }

  /**
   * Starts the tool in a warm sandbox if there is one that still works, and otherwise in a new one.
   *
   * @throws CancellationException if {@link #kill} came first
   */
  Running start(Launch launch) throws RungException, InterruptedException {
    synchronized (this) {
      requireNotKilled();
      interruptible = Thread.currentThread();
    }
    Optional<Sandbox> ready = pool == null ? Optional.empty() : pool.take();
    if (ready.isPresent()) {
      try {
        Running running = startIn(ready.get(), launch);
        warm = true;
        return running;
      } catch (ProgramException e) {
        throw e;
      } catch (RungException e) {
        LOG.debug("A warm sandbox of {} had died", tool.rung(), e);
        synchronized (this) {
          requireNotKilled();
          sandbox = null;
        }
        reportingFailure("close", ready.get()::close);
      }
    }
    return startIn(tool.rung().prepare(tool.spec()), launch);
  }

  private Running startIn(Sandbox prepared, Launch launch) throws RungException {
    synchronized (this) {
      sandbox = prepared;
      requireNotKilled();
      started = true;
    }
    return prepared.start(launch);
  }

  private void requireNotKilled() {
    if (killed) {
      throw new CancellationException();
    }
  }

  /** Tells whether the rung was told to start the tool, so that the outcome may depend on it. */
  boolean wasStarted() {
    return started;
  }

  boolean wasWarm() {
    return warm;
  }

  /**
   * Makes sure that no tool starts, and has the executor run the rung's kill.
   *
   * @return false if there is no sandbox yet, and so nothing to wait for
   */
  boolean kill(Executor executor) {
    Sandbox target;
    synchronized (this) {
      killed = true;
      target = sandbox;
    }
    if (target != null) {
      executor.execute(() -> reportingFailure("kill", target::kill));
    }
    return target != null;
  }

  /** Interrupts the call's thread if it is still waiting for the rung. */
  synchronized void interrupt() {
    if (interruptible != null) {
      interruptible.interrupt();
    }
  }

  /** Stops and clears interrupts, which would disturb the rung as it cleans up. */
  synchronized void stopInterrupts() {
    interruptible = null;
    Thread.interrupted();
  }

  /** Has the pool prepare a replacement for the sandbox that was taken. */
  void refillPool() {
    if (pool != null) {
      pool.fill();
    }
  }

  @Override
  public void close() {
    stopInterrupts();
    Sandbox held;
    synchronized (this) {
      held = sandbox;
    }
    if (held != null) {
      reportingFailure("close", held::close);
    }
  }

  private void reportingFailure(String action, Runnable rungCode) {
    try {
      rungCode.run();
    } catch (Throwable failure) {
      tool.rung().reportFailure(action + " a sandbox", failure);
    }
  }
}
