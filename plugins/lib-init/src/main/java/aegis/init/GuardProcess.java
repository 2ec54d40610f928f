package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.linux.SplicePipe;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The init as the host starts it: a process whose death proves that all below it are dead. */
public final class GuardProcess implements InitTransport, Closeable {
  private static final Duration TO_HANG_UP = Duration.ofSeconds(3);
  private static final Duration TO_DIE = Duration.ofSeconds(15);

  private static final int MOST_COMPLAINT = 1 << 16;

  private final Process process;
  private final InputStream words;
  private final @Nullable Runnable killer;
  private final RungContext context;
  private final AtomicBoolean killed = new AtomicBoolean();

  private GuardProcess(
      Process process, InputStream words, @Nullable Runnable killer, RungContext context) {
    this.process = process;
    this.words = words;
    this.killer = killer;
    this.context = context;
  }

  /**
   * Starts one that waits for its setup on the channel.
   *
   * @param killer for a sandbox that is an engine's, what ends it if hanging up has not
   */
  static GuardProcess start(RungContext context, @Nullable Runnable killer)
      throws IOException, RungException {
    ProcessBuilder builder = builder(context);
    if (killer == null) {
      builder.environment().clear();
    }
    Process process = builder.start();
    return new GuardProcess(process, process.getErrorStream(), killer, context);
  }

  /** Starts one whose child becomes a helper program. All that it prints is its complaint. */
  public static GuardProcess over(InitSetup helper, RungContext context)
      throws IOException, RungException {
    ProcessBuilder builder = builder(context).redirectErrorStream(true);
    builder.environment().clear();
    Process process = builder.start();
    GuardProcess guard = new GuardProcess(process, process.getInputStream(), null, context);
    try {
      guard.out().write(helper.add(Step.NO_CHANNEL).frame().encoded());
      guard.out().flush();
    } catch (IOException diedAtOnce) {
      guard.kill();
    }
    return guard;
  }

  private static ProcessBuilder builder(RungContext context) throws RungException {
    return new ProcessBuilder(PackedProgram.init(context).executable().toString())
        .directory(new File("/"));
  }

  /** Has an action run once this has died, for whatever reason. */
  public void onDeath(Runnable action) {
    ChannelThreads.POOL.execute(
        () -> {
          try {
            process.waitFor();
            action.run();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
  }

  public boolean wasKilled() {
    return killed.get();
  }

  /** Returns, once it is dead, its child's exit code, or 128 and a signal. */
  public int status() {
    return process.exitValue();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  @Override
  public InputStream in() {
    return process.getInputStream();
  }

  @Override
  public OutputStream out() {
    return process.getOutputStream();
  }

  /** An engine's client is ended by a hang-up, which a second writer would hold back. */
  @Override
  public Optional<SplicePipe> siding() {
    if (killer != null) {
      return Optional.empty();
    }
    Optional<SplicePipe> siding =
        SplicePipe.toward(Path.of("/proc/" + process.pid() + "/fd/0"), Protocol.WINDOW / 2);
    // Only if it is alive afterwards was the number still its own.
    if (process.toHandle().isAlive()) {
      return siding;
    }
    siding.ifPresent(SplicePipe::close);
    return Optional.empty();
  }

  @Override
  public void kill() {
    if (killed.getAndSet(true)) {
      return;
    }
    Runnable engine = killer;
    if (engine == null) {
      // First, since a writer may hold the channel while the init is starved of CPU.
      process.toHandle().destroy();
    } else {
      Runnable escalation =
          () -> {
            if (!hasExitedWithin(TO_HANG_UP)) {
              engine.run();
              process.toHandle().destroyForcibly();
            }
          };
      try {
        ChannelThreads.POOL.execute(escalation);
      } catch (OutOfMemoryError noThread) {
        hangUp();
        escalation.run();
      }
    }
    hangUp();
  }

  private void hangUp() {
    try {
      out().close();
    } catch (IOException gone) {
      // The other end closed first.
    }
  }

  @Override
  public void awaitDeath() throws RungException {
    kill();
    if (!hasExitedWithin(TO_DIE)) {
      throw new RungException("the sandbox is stuck in the kernel, and has not died yet", "");
    }
  }

  private boolean hasExitedWithin(Duration usual) {
    boolean interrupted = Thread.interrupted();
    try {
      return process.waitFor(context.patience(usual).toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
      return hasExitedWithin(usual);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public boolean ranOutOfMemory() {
    return process.exitValue() == Protocol.STATUS_OUT_OF_MEMORY;
  }

  @Override
  public String complaint() {
    String said;
    try {
      said = new String(words.readNBytes(Math.min(words.available(), MOST_COMPLAINT)), UTF_8);
    } catch (IOException e) {
      said = "";
    }
    // A guest's console ends in a trace if the init gave up, and the init's own line says more.
    List<String> lines =
        said.lines()
            .filter(line -> !line.isBlank())
            .takeWhile(line -> !ExternalMessages.startsKernelPanic(line))
            .toList();
    return lines.isEmpty()
        ? "the sandbox ended with status " + process.exitValue() + " before it was ready"
        : Frame.printable(
            String.join("; ", lines.subList(Math.max(0, lines.size() - 3), lines.size())));
  }

  @Override
  public void close() throws IOException {
    try {
      awaitDeath();
    } catch (RungException e) {
      throw new IOException(e.reason(), e);
    }
  }
}
