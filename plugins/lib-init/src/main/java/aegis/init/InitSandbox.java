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
  /**
   * Acquires the host's resources for a sandbox, and returns the setups in the order in which the
   * inits read them.
   */
  public interface SetupFactory {
    List<InitSetup> make(SandboxResources resources) throws IOException, RungException;
  }

  private static final Duration READY_TIMEOUT = Duration.ofSeconds(100);
  private static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(2);

  private final SandboxSpec spec;
  private final RungContext context;
  private final InitTransport transport;
  private final SandboxResources resources;
  private final InitChannel channel;
  private volatile boolean killed;
  private int landlockAbi;

  private InitSandbox(
      SandboxSpec spec, RungContext context, InitTransport transport, SandboxResources resources) {
    this.spec = spec;
    this.context = context;
    this.transport = transport;
    this.resources = resources;
    channel = new InitChannel(transport.in(), transport.out(), transport::splicePipe, spec);
  }

  /** Returns a sandbox whose tool's process is confined, and waits only for its command. */
  public static InitSandbox open(SandboxSpec spec, RungContext context, SetupFactory factory)
      throws RungException {
    SandboxResources resources = new SandboxResources();
    InitSandbox sandbox = null;
    boolean ready = false;
    try {
      List<InitSetup> setups = factory.make(resources);
      sandbox = new InitSandbox(spec, context, resources.transport(context), resources);
      sandbox.awaitReady(setups);
      ready = true;
      return sandbox;
    } catch (IOException e) {
      throw new RungException(String.valueOf(e.getMessage()), "", e);
    } finally {
      if (!ready) {
        free(sandbox, resources);
      }
    }
  }

  private void awaitReady(List<InitSetup> setups) throws RungException {
    ChannelThreads.POOL.execute(channel::listen);
    setups.forEach(setup -> channel.send(setup.frame()));
    try {
      Optional<Frame> ready =
          channel.ready().get(context.patience(READY_TIMEOUT).toSeconds(), TimeUnit.SECONDS);
      if (ready.isEmpty()) {
        Optional<Frame> error = channel.last().get();
        awaitDeath();
        if (ranOutOfMemory()) {
          throw new RungException("the memory limit is too low to start a sandbox", "Raise it");
        }
        throw error.isPresent()
            ? error.get().error()
            : new InitException(InitError.NO_REPORT, 0, transport.complaint());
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

  /** Returns the version of Landlock that confines the tool, or 0. */
  public int landlockAbi() {
    return landlockAbi;
  }

  @Override
  public boolean isAlive() {
    return !killed && !channel.last().isDone();
  }

  @Override
  public Running start(Launch launch) {
    List<String> strings = new ArrayList<>();
    resources
        .adjustedVariables(launch.environment())
        .forEach((name, value) -> strings.add(name + "=" + value));
    strings.add("");
    strings.addAll(launch.command());
    channel.tunnels().useNetwork(launch.network());
    channel.events().useListener(launch.listener());
    if (!killed) {
      launch
          .homeFiles()
          .forEach((name, content) -> channel.send(Frame.file(spec.home() + "/" + name, content)));
      int stream = launch.joinsOutput() ? InitProtocol.JOINED_OUTPUT : 0;
      channel.send(
          new Frame(FrameType.LAUNCH, stream, Frame.strings(FrameType.LAUNCH, strings).payload()));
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
      transport.toolEnded();
      channel.tunnels().awaitDelivery(context.patience(DELIVERY_TIMEOUT));
      // The kernel may have killed only a child process, whose parent then exited by itself.
      return resources.ranOutOfMemory()
          ? Exit.atLimit(Limit.MEMORY)
          : ExitDecoder.of(last.get(), program, spec.image().isPresent());
    }
    boolean killedByHost = killed;
    awaitDeath();
    if (ranOutOfMemory()) {
      return Exit.atLimit(Limit.MEMORY);
    }
    if (last.isPresent() && last.get().type() == FrameType.ERROR && !killedByHost) {
      throw last.get().error();
    }
    return Exit.killed();
  }

  private boolean ranOutOfMemory() {
    return transport.ranOutOfMemory() || resources.ranOutOfMemory();
  }

  @Override
  public void kill() {
    killed = true;
    channel.endInput();
    transport.kill();
  }

  private void awaitDeath() throws RungException {
    kill();
    transport.awaitDeath();
  }

  @Override
  public void close() {
    free(this, resources);
  }

  private static void free(@Nullable InitSandbox sandbox, SandboxResources resources) {
    try {
      if (sandbox != null) {
        sandbox.awaitDeath();
      }
      resources.close();
    } catch (IOException | RungException e) {
      throw new IllegalStateException("a sandbox was not freed: " + e.getMessage(), e);
    }
  }
}
