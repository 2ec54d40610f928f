package aegis.rung.sel4;

import aegis.rung.sel4.calls.StandardStreams;
import aegis.rung.sel4.calls.SystemCalls;
import aegis.rung.sel4.files.FileTree;
import aegis.spi.Launch;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/** A booted machine, whose supervisor waits to be told what to load. */
final class Sel4Sandbox implements Sandbox {
  private final Sel4Machine machine;
  private final SandboxSpec spec;
  private final Path cache;

  /** What {@link #close} frees, the latest first. */
  private final Deque<Closeable> held = new ConcurrentLinkedDeque<>();

  private volatile @Nullable RunningTool run;
  private volatile boolean killed;

  Sel4Sandbox(Sel4Machine machine, SandboxSpec spec, Path cache) {
    this.machine = machine;
    this.spec = spec;
    this.cache = cache;
  }

  /** The grants are looked at only now, since a sandbox may have been kept ready for long. */
  @Override
  public Running start(Launch launch) throws RungException {
    try {
      FileTree tree = hold(FileTree.of(spec, cache));
      StandardStreams streams = hold(new StandardStreams());
      SystemCalls calls = hold(new SystemCalls(tree, spec.workingDirectory(), streams));
      ProgramPayload program = hold(ProgramPayload.find(launch, tree, spec.workingDirectory()));
      RunningTool started = hold(new RunningTool(machine, program, calls, streams, tree));
      run = started;
      if (killed) {
        started.kill();
      }
      started.begin();
      return started;
    } catch (IOException e) {
      throw new RungException("the tool's files cannot be shown: " + e.getMessage(), "", e);
    }
  }

  @Override
  public boolean isAlive() {
    return machine.isAlive();
  }

  private <T extends Closeable> T hold(T thing) {
    held.push(thing);
    return thing;
  }

  @Override
  public void kill() {
    killed = true;
    RunningTool started = run;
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
      while (!held.isEmpty()) {
        held.pop().close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
