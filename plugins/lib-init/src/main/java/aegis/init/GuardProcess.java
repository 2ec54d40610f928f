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

/**
 * The init process that the host starts. It stays outside the sandbox, and exits only after every
 * process below it has died.
 */
public final class GuardProcess implements InitTransport, Closeable {
  private static final Duration DISCONNECT_TIMEOUT = Duration.ofSeconds(3);
  static final Duration EXIT_TIMEOUT = Duration.ofSeconds(15);

  private static final int MAX_ERROR_OUTPUT = 1 << 16;

  private final Process process;
  private final InputStream errorOutput;
  private final @Nullable Runnable engineKill;
  private final RungContext context;
  private final AtomicBoolean killed = new AtomicBoolean();

  private GuardProcess(
      Process process,
      InputStream errorOutput,
      @Nullable Runnable engineKill,
      RungContext context) {
    this.process = process;
    this.errorOutput = errorOutput;
    this.engineKill = engineKill;
    this.context = context;
  }

  /**
   * Starts a guard that waits for its setup on the channel.
   *
   * @param engineKill for a sandbox that a container engine runs, kills it if closing the channel
   *     does not
   */
  static GuardProcess start(RungContext context, @Nullable Runnable engineKill)
      throws IOException, RungException {
    ProcessBuilder builder = builder(context);
    if (engineKill == null) {
      builder.environment().clear();
    }
    Process process = builder.start();
    return new GuardProcess(process, process.getErrorStream(), engineKill, context);
  }

  /**
   * Starts a guard whose child executes a helper program. The helper's stdout and stderr are
   * available from {@link #complaint}.
   */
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

  static ProcessBuilder builder(RungContext context) throws RungException {
    return new ProcessBuilder(PackedProgram.init(context).executable().toString())
        .directory(new File("/"));
  }

  /** Runs an action after the guard has exited, for whatever reason. */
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

  /**
   * Returns the child's exit code, or 128 plus the signal that killed it. The guard must have
   * exited.
   */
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

  /**
   * Returns nothing for an engine's client. That exits when its stdin is closed, which a second
   * writer would prevent.
   */
  @Override
  public Optional<SplicePipe> splicePipe() {
    if (engineKill != null) {
      return Optional.empty();
    }
    Optional<SplicePipe> splicePipe =
        SplicePipe.toward(Path.of("/proc/" + process.pid() + "/fd/0"), InitProtocol.WINDOW / 2);
    // The pid was certainly the guard's only if the guard is still alive after the open.
    if (process.toHandle().isAlive()) {
      return splicePipe;
    }
    splicePipe.ifPresent(SplicePipe::close);
    return Optional.empty();
  }

  @Override
  public void kill() {
    if (killed.getAndSet(true)) {
      return;
    }
    Runnable killThroughEngine = engineKill;
    if (killThroughEngine == null) {
      // Signal before closing: a blocked writer may hold the channel while the init gets no CPU
      // time.
      process.toHandle().destroy();
    } else {
      Runnable escalation =
          () -> {
            if (!hasExitedWithin(DISCONNECT_TIMEOUT)) {
              killThroughEngine.run();
              process.toHandle().destroyForcibly();
            }
          };
      try {
        ChannelThreads.POOL.execute(escalation);
      } catch (OutOfMemoryError noThread) {
        closeChannel();
        escalation.run();
      }
    }
    closeChannel();
  }

  private void closeChannel() {
    try {
      out().close();
    } catch (IOException gone) {
      // The other end closed first.
    }
  }

  @Override
  public void awaitDeath() throws RungException {
    kill();
    if (!hasExitedWithin(EXIT_TIMEOUT)) {
      throw stuck();
    }
  }

  static RungException stuck() {
    return new RungException("the sandbox is stuck in the kernel, and has not died yet", "");
  }

  static String endedEarly(int status) {
    return "the sandbox ended with status " + status + " before it was ready";
  }

  private boolean hasExitedWithin(Duration timeout) {
    boolean interrupted = Thread.interrupted();
    try {
      return process.waitFor(context.patience(timeout).toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
      return hasExitedWithin(timeout);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public boolean ranOutOfMemory() {
    return process.exitValue() == InitProtocol.STATUS_OUT_OF_MEMORY;
  }

  @Override
  public String complaint() {
    String output;
    try {
      output =
          new String(
              errorOutput.readNBytes(Math.min(errorOutput.available(), MAX_ERROR_OUTPUT)), UTF_8);
    } catch (IOException e) {
      output = "";
    }
    // If the init exits, a guest's console ends in a kernel trace. The init's own message comes
    // before it.
    List<String> lines =
        output
            .lines()
            .filter(line -> !line.isBlank())
            .takeWhile(line -> !ExternalMessages.startsKernelPanic(line))
            .toList();
    return lines.isEmpty()
        ? endedEarly(process.exitValue())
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
