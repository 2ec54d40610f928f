package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limit;
import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A sandbox whose first process is the init. Rungs differ only in the setups that they give it. */
public final class InitSandbox implements Sandbox {
  /** Takes what a sandbox needs of the host, and returns the setups in the order they are read. */
  public interface Recipe {
    List<Setup> make(Holdings holdings) throws IOException, RungException;
  }

  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "aegis-channel");
            thread.setDaemon(true);
            return thread;
          });

  private static final Duration TO_GET_READY = Duration.ofSeconds(100);
  private static final Duration TO_HANG_UP = Duration.ofSeconds(3);
  private static final Duration TO_DIE = Duration.ofSeconds(15);

  /** As STATUS_OUT_OF_MEMORY in guard.c. */
  private static final int GUARD_SAW_OUT_OF_MEMORY = 77;

  private static final int MOST_COMPLAINT = 1 << 16;

  private final Process process;
  private final Holdings holdings;
  private final Channel channel;
  private final AtomicBoolean killed = new AtomicBoolean();
  private int landlockAbi;

  private InitSandbox(Process process, Holdings holdings) {
    this.process = process;
    this.holdings = holdings;
    channel = new Channel(process.getInputStream(), process.getOutputStream());
  }

  /** Returns a sandbox whose tool's process is confined, and waits only for its command. */
  public static InitSandbox open(RungContext context, Recipe recipe) throws RungException {
    ProcessBuilder builder =
        new ProcessBuilder(PackedProgram.init(context).executable().toString());
    Holdings holdings = new Holdings();
    InitSandbox sandbox = null;
    boolean ready = false;
    try {
      List<Setup> setups = recipe.make(holdings);
      if (holdings.killer().isEmpty()) {
        builder.environment().clear();
      }
      sandbox = new InitSandbox(builder.directory(new File("/")).start(), holdings);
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

  private void getReady(List<Setup> setups) throws RungException {
    THREADS.execute(channel::listen);
    setups.forEach(setup -> channel.send(setup.frame()));
    try {
      Optional<Frame> ready = channel.ready().get(TO_GET_READY.toSeconds(), TimeUnit.SECONDS);
      if (ready.isEmpty()) {
        Optional<Frame> error = channel.last().get();
        awaitDeath();
        if (ranOutOfMemory()) {
          throw new RungException("the memory limit is too low to start a sandbox", "Raise it");
        }
        throw new RungException(error.map(Frame::text).orElseGet(this::complaint), "");
      }
      landlockAbi = ready.get().number();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RungException("interrupted while making a sandbox", "", e);
    } catch (ExecutionException | TimeoutException e) {
      throw new RungException("the sandbox did not get ready in time", "", e);
    }
  }

  /** Returns the version of Landlock that holds the tool, or 0. */
  public int landlockAbi() {
    return landlockAbi;
  }

  @Override
  public Running start(Launch launch) {
    List<String> words = new ArrayList<>();
    holdings.adjusted(launch.environment()).forEach((name, value) -> words.add(name + "=" + value));
    words.add("");
    words.addAll(launch.command());
    if (!killed.get()) {
      channel.send(Frame.words(Frame.Type.LAUNCH, words));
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
      public Exit await() throws RungException {
        return awaitExit(launch.command().get(0));
      }

      @Override
      public void signal(int number) {
        channel.send(Frame.number(Frame.Type.SIGNAL, 0, number));
      }
    };
  }

  private Exit awaitExit(String program) throws RungException {
    Optional<Frame> last = channel.last().join();
    if (last.isPresent() && last.get().type() == Frame.Type.EXIT && !killed.get()) {
      // The kernel may have killed only a helper, whose parent then gave up.
      return holdings.ranOutOfMemory() ? Exit.atLimit(Limit.MEMORY) : Exits.of(last.get(), program);
    }
    boolean asked = killed.get();
    awaitDeath();
    if (ranOutOfMemory()) {
      return Exit.atLimit(Limit.MEMORY);
    }
    if (last.isPresent() && !asked) {
      throw new RungException(last.get().text(), "");
    }
    return Exit.killed();
  }

  private boolean ranOutOfMemory() {
    return process.exitValue() == GUARD_SAW_OUT_OF_MEMORY || holdings.ranOutOfMemory();
  }

  /** Returns the last that a runtime said before it gave up. No tool can write there. */
  private String complaint() {
    String said;
    try {
      InputStream errors = process.getErrorStream();
      said = new String(errors.readNBytes(Math.min(errors.available(), MOST_COMPLAINT)), UTF_8);
    } catch (IOException e) {
      said = "";
    }
    List<String> lines = said.lines().filter(line -> !line.isBlank()).toList();
    return lines.isEmpty()
        ? "the sandbox ended with status " + process.exitValue() + " before it was ready"
        : String.join("; ", lines.subList(Math.max(0, lines.size() - 3), lines.size()));
  }

  @Override
  public void kill() {
    if (killed.getAndSet(true)) {
      return;
    }
    Optional<Runnable> killer = holdings.killer();
    if (killer.isEmpty()) {
      // First, since a writer may hold the channel while the init is starved of CPU.
      process.toHandle().destroy();
    } else {
      THREADS.execute(
          () -> {
            if (!hasExitedWithin(TO_HANG_UP)) {
              killer.get().run();
              process.toHandle().destroyForcibly();
            }
          });
    }
    channel.hangUp();
  }

  private void awaitDeath() throws RungException {
    kill();
    if (!hasExitedWithin(TO_DIE)) {
      throw new RungException("the sandbox is stuck in the kernel, and has not died yet", "");
    }
  }

  /** Waits even if interrupted, since nothing can be freed before the sandbox is dead. */
  private boolean hasExitedWithin(Duration patience) {
    boolean interrupted = Thread.interrupted();
    try {
      return process.waitFor(patience.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
      return hasExitedWithin(patience);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public void close() {
    free(this, holdings);
  }

  private static void free(@Nullable InitSandbox sandbox, Holdings holdings) {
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
