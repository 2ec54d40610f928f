package aegis.init;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link NamespaceSandbox} more cheaply once the same one has been asked for before, with
 * one {@link ForkServer} for each setup. Whenever that fails, the caller makes the sandbox in the
 * usual way, which confines alike and reports the cause.
 */
public final class ForkServers {
  /** The name of the rung's option. */
  public static final String OPTION = "fork-server";

  private static final int MAX_SETUPS = 32;

  /** By encoded setup, the least recently used first. */
  private final Map<ByteBuffer, Slot> slots = new LinkedHashMap<>(MAX_SETUPS, 1, true);

  private boolean stopped;

  private enum Mode {
    OFF,
    WHEN_REPEATED,
    ALWAYS
  }

  private static final class Slot {
    @Nullable ForkServer server;
    boolean hasWorked;
    long lastUse = System.nanoTime() - ForkServer.LIFETIME.toNanos();
    boolean isUnusable;

    void stop() {
      if (server != null) {
        server.stop();
        server = null;
      }
    }
  }

  /** Starts no server yet. */
  public ForkServers() {}

  /** Returns a new sandbox, or nothing if it is to be made in the usual way. */
  public Optional<InitSandbox> open(SandboxSpec spec, RungContext context) throws RungException {
    Mode mode = modeOf(context);
    // A volume belongs to one sandbox, and a download is spliced only into a child of the JVM.
    if (mode == Mode.OFF
        || !spec.volumes().isEmpty()
        || !spec.network().isEmpty()
        || spec.image().isPresent() != spec.imageRoot().isPresent()) {
      return Optional.empty();
    }
    InitSetup setup = NamespaceSandbox.sharedSetup(spec);
    Slot slot = slotIfRepeated(setup, mode == Mode.ALWAYS);
    if (slot == null) {
      return Optional.empty();
    }
    ForkServer server = null;
    try {
      server = serverIn(slot, setup, context);
      if (server == null) {
        return Optional.empty();
      }
      InitSandbox sandbox = open(server, spec, context);
      worked(slot);
      return Optional.of(sandbox);
    } catch (IOException | RungException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw new RungException("interrupted while making a sandbox", "", e);
      }
      context.log(Level.DEBUG, "the fork server made no sandbox: " + e.getMessage());
      failed(slot, server);
      return Optional.empty();
    }
  }

  private static Mode modeOf(RungContext context) throws RungException {
    String value = context.option(OPTION).orElse("on");
    return switch (value.toLowerCase(Locale.ROOT)) {
      case "on", "true", "yes" -> Mode.WHEN_REPEATED;
      case "off", "false", "no" -> Mode.OFF;
      case "always" -> Mode.ALWAYS;
      default ->
          throw new RungException(
              "the option \"" + OPTION + "\" is \"" + value + "\"", "Write on, off or always");
    };
  }

  private static InitSandbox open(ForkServer server, SandboxSpec spec, RungContext context)
      throws IOException, RungException {
    ForkedGuard guard = server.fork();
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          resources.carriedBy(guard);
          try {
            return List.of(NamespaceSandbox.inCgroup(InitSetup.continuation(), spec, resources));
          } catch (IOException | RuntimeException e) {
            guard.closePipes();
            throw e;
          }
        });
  }

  /** Returns nothing unless the setup was used so lately that a server is likely to pay. */
  private synchronized @Nullable Slot slotIfRepeated(InitSetup setup, boolean always) {
    Slot slot = slots.computeIfAbsent(setup.encodedSteps(), steps -> new Slot());
    long now = System.nanoTime();
    boolean isRepeated = now - slot.lastUse < ForkServer.LIFETIME.toNanos();
    slot.lastUse = now;
    if (slots.size() > MAX_SETUPS) {
      Iterator<Slot> oldest = slots.values().iterator();
      Slot dropped = oldest.next();
      oldest.remove();
      dropped.isUnusable = true;
      dropped.stop();
    }
    return always || isRepeated ? slot : null;
  }

  private synchronized @Nullable ForkServer serverIn(
      Slot slot, InitSetup setup, RungContext context) throws IOException, RungException {
    if (stopped || slot.isUnusable) {
      return null;
    }
    if (slot.server == null || !slot.server.isCurrent()) {
      slot.stop();
      slot.server = new ForkServer(setup, context);
    }
    return slot.server;
  }

  private synchronized void worked(Slot slot) {
    slot.hasWorked = true;
  }

  /** A setup for which no server has ever worked is not tried again. */
  private synchronized void failed(Slot slot, @Nullable ForkServer server) {
    slot.isUnusable |= !slot.hasWorked;
    if (server != null) {
      server.stop();
      slot.server = server.equals(slot.server) ? null : slot.server;
    }
  }

  /** Stops the servers, and starts no more. */
  public synchronized void stop() {
    stopped = true;
    slots.values().forEach(Slot::stop);
  }
}
