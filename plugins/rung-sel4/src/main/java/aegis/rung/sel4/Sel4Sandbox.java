package aegis.rung.sel4;

import aegis.rung.sel4.calls.StandardStreams;
import aegis.rung.sel4.calls.SystemCalls;
import aegis.rung.sel4.files.FileTree;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/** A booted machine whose supervisor is waiting for a program to load. */
final class Sel4Sandbox implements Sandbox {
  private final Sel4Machine machine;
  private final SandboxSpec spec;
  private final RungContext context;

  /** The resources that {@link #close} frees, newest first. */
  private final Deque<Closeable> resources = new ConcurrentLinkedDeque<>();

  private volatile @Nullable RunningTool tool;
  private volatile boolean killed;

  Sel4Sandbox(Sel4Machine machine, SandboxSpec spec, RungContext context) {
    this.machine = machine;
    this.spec = spec;
    this.context = context;
  }

  /**
   * Reads the granted files only now, because the sandbox may have waited in a pool for a long
   * time.
   */
  @Override
  public Running start(Launch launch) throws RungException {
    try {
      FileTree tree = register(FileTree.of(spec, context.cache()));
      StandardStreams streams = register(new StandardStreams());
      SystemCalls calls = register(new SystemCalls(tree, spec.workingDirectory(), streams));
      ProgramPayload program = register(ProgramPayload.find(launch, tree, spec.workingDirectory()));
      UnsupportedCalls unsupported =
          new UnsupportedCalls(
              launch.command().get(0), text -> context.log(System.Logger.Level.WARNING, text));
      RunningTool started =
          register(new RunningTool(machine, program, calls, streams, tree, unsupported));
      tool = started;
      if (killed) {
        started.kill();
      }
      started.start();
      return started;
    } catch (IOException e) {
      throw new RungException("the tool's files cannot be shown: " + e.getMessage(), "", e);
    }
  }

  @Override
  public boolean isAlive() {
    return machine.isAlive();
  }

  private <T extends Closeable> T register(T resource) {
    resources.push(resource);
    return resource;
  }

  @Override
  public void kill() {
    killed = true;
    RunningTool started = tool;
    if (started == null) {
      machine.kill();
    } else {
      started.kill();
    }
  }

  @Override
  public void close() {
    kill();
    try (machine) {
      while (!resources.isEmpty()) {
        resources.pop().close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
