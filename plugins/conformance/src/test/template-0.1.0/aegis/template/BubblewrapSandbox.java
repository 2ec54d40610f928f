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
  private final CommandLine commandLine;
  private final Mounts mounts;
  private Optional<ProcessHandle> init = Optional.empty();
  private volatile boolean killed;

  BubblewrapSandbox(CommandLine commandLine, Mounts mounts) {
    this.commandLine = commandLine;
    this.mounts = mounts;
  }

  @Override
  public Running start(Launch launch) throws RungException {
    try {
      Process bwrap = spawn(commandLine.toStart(launch));
      try {
        admit(bwrap);
      } catch (IOException | RungException | RuntimeException e) {
        // At the end of its input, the first process leaves without starting the tool.
        bwrap.getOutputStream().close();
        bwrap.onExit().join();
        throw e;
      }
      return new Tool(bwrap);
    } catch (IOException | CompletionException e) {
      throw new RungException("the sandbox could not be started: " + e.getMessage(), "", e);
    }
  }

  /** --die-with-parent follows the spawning thread, not the JVM, so that thread must stay. */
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

  /** Waits until the sandbox stands, checks it, and only then lets the tool start. */
  private void admit(Process bwrap) throws IOException, RungException {
    if (bwrap.getInputStream().read() != '\n') {
      throw new RungException(
          new String(bwrap.getErrorStream().readAllBytes(), UTF_8).strip(),
          "It needs bubblewrap 0.8 or later, and the right to make user namespaces");
    }
    ProcessHandle first = bwrap.children().findAny().orElseThrow(() -> new IOException("it died"));
    mounts.verifyIn(first);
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

  private final class Tool implements Running {
    private final Process bwrap;

    Tool(Process bwrap) {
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

    /** Bubblewrap outlives the first process, and that outlives all the rest. */
    @Override
    public Exit await() throws InterruptedException {
      int code = bwrap.waitFor();
      return killed ? Exit.killed() : Exit.withCode(code);
    }
  }
}
