package aegis.rung.sel4;

import aegis.api.Limit;
import aegis.rung.sel4.calls.StandardStreams;
import aegis.rung.sel4.calls.SyscallReply;
import aegis.rung.sel4.calls.SyscallRequest;
import aegis.rung.sel4.calls.SystemCalls;
import aegis.rung.sel4.files.FileTree;
import aegis.spi.Exit;
import aegis.spi.RungException;
import aegis.spi.Running;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * A started tool. A server thread answers the supervisor's requests until one reports how the tool
 * ended.
 */
final class RunningTool implements Running, Closeable {
  // These values must match enum end_kind in supervisor.h.
  private static final int EXITED = 0;
  private static final int SIGNALLED = 1;
  private static final int OUT_OF_MEMORY = 2;
  private static final int LOAD_ERROR = 3;

  private final Sel4Machine machine;
  private final ProgramPayload program;
  private final SystemCalls calls;
  private final StandardStreams streams;
  private final FileTree tree;
  private final UnsupportedCalls unsupported;
  private final FutureTask<Exit> exit = new FutureTask<>(this::serveAndExplain);
  private final Thread server = daemon(exit);
  private volatile boolean killed;

  RunningTool(
      Sel4Machine machine,
      ProgramPayload program,
      SystemCalls calls,
      StandardStreams streams,
      FileTree tree,
      UnsupportedCalls unsupported) {
    this.machine = machine;
    this.program = program;
    this.calls = calls;
    this.streams = streams;
    this.tree = tree;
    this.unsupported = unsupported;
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "aegis-sel4");
    thread.setDaemon(true);
    return thread;
  }

  void start() {
    server.start();
    daemon(this::interruptServerWhenQemuExits).start();
  }

  /** The server thread may be blocked in one of the tool's system calls when QEMU is killed. */
  private void interruptServerWhenQemuExits() {
    try {
      machine.await();
    } catch (InterruptedException | RungException e) {
      // The server thread also waits for QEMU, and reports the failure.
    }
    server.interrupt();
  }

  private Exit serveAndExplain() throws InterruptedException, RungException {
    Exit ended = serveUntilExit();
    if (!ended.equals(Exit.withCode(0)) && ended.limit().isEmpty()) {
      unsupported.explainFailure();
    }
    return ended;
  }

  private Exit serveUntilExit() throws InterruptedException, RungException {
    try {
      return serve();
    } catch (IOException failure) {
      machine.kill();
      Thread.interrupted();
      Optional<Limit> limit = machine.await().limit();
      if (limit.isPresent() || killed) {
        return limit.map(Exit::atLimit).orElseGet(Exit::killed);
      }
      throw new RungException(
          "the machine stopped: " + machine.killAndDescribe(failure), "", failure);
    } finally {
      machine.kill();
      streams.closeToolEnds();
    }
  }

  private Exit serve() throws IOException, RungException {
    machine.answer(program.launch(machine.memory()));
    while (true) {
      SyscallRequest request = machine.next();
      if (request.number() == SyscallRequest.END) {
        return toExit(request.intArgument(0), request.intArgument(1));
      }
      SyscallReply reply = answer(request);
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("QEMU ended");
      }
      machine.answer(reply);
    }
  }

  private SyscallReply answer(SyscallRequest request) throws IOException {
    if (request.number() == SyscallRequest.UNSUPPORTED) {
      unsupported.record(request.intArgument(0), request.argument(1));
      return SyscallReply.DONE;
    }
    return request.number() < SyscallRequest.LAUNCH
        ? calls.answer(request)
        : program.answer(request);
  }

  /** Converts the supervisor's last request. It gets no reply, so the tool never runs again. */
  private Exit toExit(int kind, int number) throws RungException {
    return switch (kind) {
      case EXITED -> Exit.withCode(number & 0xFF);
      case SIGNALLED -> Exit.bySignal(number & 0x7F);
      case OUT_OF_MEMORY -> machine.outOfMemory();
      case LOAD_ERROR -> throw program.loadError(number);
      default -> throw new RungException("the supervisor gave up", "");
    };
  }

  @Override
  public OutputStream stdin() {
    return streams.stdin();
  }

  @Override
  public InputStream stdout() {
    return streams.stdout();
  }

  @Override
  public InputStream stderr() {
    return streams.stderr();
  }

  @Override
  public Exit await() throws InterruptedException, RungException {
    try {
      return exit.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RungException known
          ? known
          : new RungException("the tool could not be served: " + e.getCause(), "", e);
    }
  }

  @Override
  public void commit() throws RungException {
    tree.commit();
  }

  /** Kills QEMU, which also ends the server thread. */
  void kill() {
    killed = true;
    machine.kill();
  }

  /** Waits for the server thread to end, because it uses the sandbox's other resources. */
  @Override
  public void close() throws InterruptedIOException {
    try {
      server.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while freeing a sandbox");
    }
  }
}
