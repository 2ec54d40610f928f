package aegis.init;

import aegis.api.Limit;
import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A sandbox whose first process is the init. Rungs differ only in the setups that they give it. */
public final class InitSandbox implements Sandbox {
  /** Takes what a sandbox needs of the host, and returns the setups in the order they are read. */
  public interface Recipe {
    List<InitSetup> make(SandboxResources holdings) throws IOException, RungException;
  }

  private static final Duration TO_GET_READY = Duration.ofSeconds(100);
  private static final Duration TO_DELIVER = Duration.ofSeconds(2);

  private final SandboxSpec spec;
  private final RungContext context;
  private final InitTransport carrier;
  private final SandboxResources holdings;
  private final InitChannel channel;
  private volatile boolean killed;
  private int landlockAbi;

  private InitSandbox(
      SandboxSpec spec, RungContext context, InitTransport carrier, SandboxResources holdings) {
    this.spec = spec;
    this.context = context;
    this.carrier = carrier;
    this.holdings = holdings;
    channel = new InitChannel(carrier.in(), carrier.out(), carrier::siding, spec.network());
  }

  /** Returns a sandbox whose tool's process is confined, and waits only for its command. */
  public static InitSandbox open(SandboxSpec spec, RungContext context, Recipe recipe)
      throws RungException {
    SandboxResources holdings = new SandboxResources();
    InitSandbox sandbox = null;
    boolean ready = false;
    try {
      List<InitSetup> setups = recipe.make(holdings);
      sandbox = new InitSandbox(spec, context, holdings.carrier(context), holdings);
      sandbox.getReady(setups);
      ready = true;
      return sandbox;
    } catch (IOException e) {
      throw new RungException(String.valueOf(e.getMessage()), "", e);
    } finally {
      if (!ready) {
        free(sandbox, holdings);
      }
    }
  }

  private void getReady(List<InitSetup> setups) throws RungException {
    ChannelThreads.POOL.execute(channel::listen);
    setups.forEach(setup -> channel.send(setup.frame()));
    try {
      Optional<Frame> ready =
          channel.ready().get(context.patience(TO_GET_READY).toSeconds(), TimeUnit.SECONDS);
      if (ready.isEmpty()) {
        Optional<Frame> error = channel.last().get();
        awaitDeath();
        if (ranOutOfMemory()) {
          throw new RungException("the memory limit is too low to start a sandbox", "Raise it");
        }
        throw error.isPresent()
            ? error.get().error()
            : new InitException(InitError.NO_REPORT, 0, carrier.complaint());
      }
      landlockAbi = ready.get().number();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RungException("interrupted while making a sandbox", "", e);
    } catch (ExecutionException | TimeoutException e) {
      throw new RungException(
          "the sandbox did not get ready in time", "On a slow machine, set AEGIS_PATIENCE=10", e);
    }
  }

  /** Returns the version of Landlock that holds the tool, or 0. */
  public int landlockAbi() {
    return landlockAbi;
  }

  @Override
  public boolean isAlive() {
    return !killed && !channel.last().isDone();
  }

  @Override
  public Running start(Launch launch) {
    List<String> words = new ArrayList<>();
    holdings.adjusted(launch.environment()).forEach((name, value) -> words.add(name + "=" + value));
    words.add("");
    words.addAll(launch.command());
    channel.tunnels().leadTo(launch.network());
    if (!killed) {
      launch
          .homeFiles()
          .forEach((name, content) -> channel.send(Frame.file(spec.home() + "/" + name, content)));
      channel.send(Frame.words(FrameType.LAUNCH, words));
    }
    return new Running() {
      @Override
      public OutputStream stdin() {
        return channel.stdin();
      }

      @Override
      public InputStream stdout() {
        return channel.stdout();
      }

      @Override
      public InputStream stderr() {
        return channel.stderr();
      }

      @Override
      public Exit await() throws InterruptedException, RungException {
        return awaitExit(launch.command().get(0));
      }

      @Override
      public void signal(int number) {
        channel.send(Frame.number(FrameType.SIGNAL, 0, number));
      }
    };
  }

  private Exit awaitExit(String program) throws InterruptedException, RungException {
    Optional<Frame> last = channel.last().join();
    if (last.isPresent() && last.get().type() == FrameType.EXIT && !killed) {
      carrier.toolEnded();
      channel.tunnels().awaitDelivery(context.patience(TO_DELIVER));
      // The kernel may have killed only a helper, whose parent then gave up.
      return holdings.ranOutOfMemory()
          ? Exit.atLimit(Limit.MEMORY)
          : ExitDecoder.of(last.get(), program);
    }
    boolean asked = killed;
    awaitDeath();
    if (ranOutOfMemory()) {
      return Exit.atLimit(Limit.MEMORY);
    }
    if (last.isPresent() && last.get().type() == FrameType.ERROR && !asked) {
      throw last.get().error();
    }
    return Exit.killed();
  }

  private boolean ranOutOfMemory() {
    return carrier.ranOutOfMemory() || holdings.ranOutOfMemory();
  }

  @Override
  public void kill() {
    killed = true;
    channel.endInput();
    carrier.kill();
  }

  private void awaitDeath() throws RungException {
    kill();
    carrier.awaitDeath();
  }

  @Override
  public void close() {
    free(this, holdings);
  }

  private static void free(@Nullable InitSandbox sandbox, SandboxResources holdings) {
    try {
      if (sandbox != null) {
        sandbox.awaitDeath();
      }
      holdings.close();
    } catch (IOException | RungException e) {
      throw new IllegalStateException("a sandbox was not freed: " + e.getMessage(), e);
    }
  }
}
