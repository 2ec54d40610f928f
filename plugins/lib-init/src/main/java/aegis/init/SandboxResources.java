package aegis.init;

import aegis.api.Limits;
import aegis.linux.Cgroup;
import aegis.linux.CgroupFactory;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The resources that a sandbox holds on the host. They are freed when the sandbox is dead, or has
 * failed to start.
 */
public final class SandboxResources implements Closeable {
  private final Deque<Closeable> held = new ArrayDeque<>();
  private BooleanSupplier outOfMemory = () -> false;
  private @Nullable Runnable engineKill;
  private @Nullable InitTransport transport;
  private CompletableFuture<Optional<GuardProcess>> earlyGuard =
      CompletableFuture.completedFuture(Optional.empty());

  private Consumer<Map<String, String>> adjustment = variables -> {};

  /** Starts with nothing held. */
  public SandboxResources() {}

  /** Makes a cgroup with those of these limits that one can enforce here. */
  public Cgroup cgroup(Limits limits) throws IOException {
    Cgroup cgroup = hold(CgroupFactory.here().create(limits));
    outOfMemory = cgroup::ranOutOfMemory;
    return cgroup;
  }

  public <T extends Closeable> T hold(T resource) {
    held.push(resource);
    return resource;
  }

  /**
   * For a sandbox that a container engine runs: sets the action that kills it if closing the
   * channel does not.
   */
  public void killThroughEngine(Runnable kill) {
    engineKill = kill;
  }

  /**
   * Sets a change to the tool's environment, for a sandbox whose private folders are not where the
   * host expects them.
   */
  public void adjustVariables(Consumer<Map<String, String>> change) {
    adjustment = change;
  }

  Map<String, String> adjustedVariables(Map<String, String> variables) {
    Map<String, String> copy = new TreeMap<>(variables);
    adjustment.accept(copy);
    return copy;
  }

  /** Sets the transport of an init that is running already, so that no guard is started. */
  public void carriedBy(InitTransport running) {
    transport = running;
  }

  /**
   * Starts the guard in the background while the setup is built. It does nothing until it gets the
   * setup.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Killing cannot fail.
  void startGuard(RungContext context) {
    earlyGuard = CompletableFuture.supplyAsync(() -> tryGuard(context), ChannelThreads.POOL);
    hold(() -> earlyGuard.thenAccept(guard -> guard.ifPresent(GuardProcess::kill)));
  }

  private static Optional<GuardProcess> tryGuard(RungContext context) {
    try {
      return Optional.of(GuardProcess.start(context, null));
    } catch (IOException | RungException thrownWhenTriedAgain) {
      return Optional.empty();
    }
  }

  InitTransport transport(RungContext context) throws IOException, RungException {
    Optional<GuardProcess> guard = earlyGuard.join();
    if (guard.isPresent()) {
      return guard.get();
    }
    return transport != null ? transport : GuardProcess.start(context, engineKill);
  }

  boolean ranOutOfMemory() {
    return outOfMemory.getAsBoolean();
  }

  /** Frees everything, last first, even if something fails. */
  @Override
  public synchronized void close() throws IOException {
    if (!held.isEmpty()) {
      try (Closeable rest = this) {
        held.pop().close();
      }
    }
  }
}
