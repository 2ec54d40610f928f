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
 * What a sandbox holds on the host. It is all freed once the sandbox is dead, or never came to be.
 */
public final class SandboxResources implements Closeable {
  private final Deque<Closeable> held = new ArrayDeque<>();
  private BooleanSupplier outOfMemory = () -> false;
  private @Nullable Runnable killer;
  private @Nullable InitTransport carrier;
  private CompletableFuture<Optional<GuardProcess>> early =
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

  public <T extends Closeable> T hold(T thing) {
    held.push(thing);
    return thing;
  }

  /** For a sandbox whose processes are an engine's: takes what ends it if hanging up has not. */
  public void unguarded(Runnable kill) {
    killer = kill;
  }

  /** For a sandbox whose private folders are not where the host expects them. */
  public void adjustVariables(Consumer<Map<String, String>> change) {
    adjustment = change;
  }

  Map<String, String> adjusted(Map<String, String> variables) {
    Map<String, String> copy = new TreeMap<>(variables);
    adjustment.accept(copy);
    return copy;
  }

  /** For a sandbox whose init is running already, and not under a guard of its own. */
  public void carriedBy(InitTransport running) {
    carrier = running;
  }

  /** Has the guard start while the rest is made. It does nothing until it gets its setup. */
  @SuppressWarnings("FutureReturnValueIgnored") // Killing cannot fail.
  void startGuard(RungContext context) {
    early = CompletableFuture.supplyAsync(() -> tryGuard(context), ChannelThreads.POOL);
    hold(() -> early.thenAccept(guard -> guard.ifPresent(GuardProcess::kill)));
  }

  private static Optional<GuardProcess> tryGuard(RungContext context) {
    try {
      return Optional.of(GuardProcess.start(context, null));
    } catch (IOException | RungException thrownWhenTriedAgain) {
      return Optional.empty();
    }
  }

  InitTransport carrier(RungContext context) throws IOException, RungException {
    Optional<GuardProcess> guard = early.join();
    if (guard.isPresent()) {
      return guard.get();
    }
    return carrier != null ? carrier : GuardProcess.start(context, killer);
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
