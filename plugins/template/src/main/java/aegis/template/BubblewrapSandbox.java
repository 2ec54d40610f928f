package aegis.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** One run of bubblewrap. */
final class BubblewrapSandbox implements Sandbox {
  private final BubblewrapCommand command;
  private final MountCheck mountCheck;
  private Optional<ProcessHandle> init = Optional.empty();
  private volatile boolean killed;

  BubblewrapSandbox(BubblewrapCommand command, MountCheck mountCheck) {
    this.command = command;
    this.mountCheck = mountCheck;
  }

  @Override
  public Running start(Launch launch) throws RungException {
    try {
      Process bwrap = spawn(command.toProcessBuilder(launch));
      try {
        verifyAndStartTool(bwrap);
      } catch (IOException | RungException | RuntimeException e) {
        // When its stdin is closed, the first process exits without starting the tool.
        bwrap.getOutputStream().close();
        bwrap.onExit().join();
        throw e;
      }
      return new RunningTool(bwrap);
    } catch (IOException | CompletionException e) {
      throw new RungException("the sandbox could not be started: " + e.getMessage(), "", e);
    }
  }

  /**
   * --die-with-parent fires when the spawning thread exits, so that thread waits for the process.
   */
  private static Process spawn(ProcessBuilder builder) {
    CompletableFuture<Process> spawned = new CompletableFuture<>();
    Runnable parent =
        () -> {
          try {
            Process process = builder.start();
            spawned.complete(process);
            process.waitFor();
          } catch (Throwable failure) {
            spawned.completeExceptionally(failure);
          }
        };
    Thread thread = new Thread(parent, "bubblewrap");
    thread.setDaemon(true);
    thread.start();
    return spawned.join();
  }

  /** Waits until the sandbox is ready, checks it, and only then lets the tool start. */
  private void verifyAndStartTool(Process bwrap) throws IOException, RungException {
    if (bwrap.getInputStream().read() != '\n') {
      throw new RungException(
          new String(bwrap.getErrorStream().readAllBytes(), UTF_8).strip(),
          "It needs bubblewrap 0.8 or later, and the right to make user namespaces");
    }
    ProcessHandle first = bwrap.children().findAny().orElseThrow(() -> new IOException("it died"));
    mountCheck.verifyIn(first);
    synchronized (this) {
      if (killed) {
        throw new IOException("it was killed");
      }
      init = Optional.of(first);
      bwrap.getOutputStream().write('\n');
      bwrap.getOutputStream().flush();
    }
  }

  @Override
  public synchronized void kill() {
    killed = true;
    init.ifPresent(ProcessHandle::destroyForcibly);
  }

  private final class RunningTool implements Running {
    private final Process bwrap;

    RunningTool(Process bwrap) {
      this.bwrap = bwrap;
    }

    @Override
    public OutputStream stdin() {
      return bwrap.getOutputStream();
    }

    @Override
    public InputStream stdout() {
      return bwrap.getInputStream();
    }

    @Override
    public InputStream stderr() {
      return bwrap.getErrorStream();
    }

    /** Bubblewrap exits after the first process, which exits after all the others. */
    @Override
    public Exit await() throws InterruptedException {
      int code = bwrap.waitFor();
      return killed ? Exit.killed() : Exit.withCode(code);
    }
  }
}
