package aegis.host;

import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.ProgramException;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Runs plain processes and confines nothing, whatever features it is told to claim. It records what
 * the host asked of it, for tests of the host's own decisions.
 */
final class UnconfinedRung implements Rung {
  final List<SandboxSpec> specs = new CopyOnWriteArrayList<>();
  final List<Launch> launches = new CopyOnWriteArrayList<>();
  final List<Process> processes = new CopyOnWriteArrayList<>();
  final List<RungContext> probes = new CopyOnWriteArrayList<>();
  final List<Sandbox> sandboxes = new CopyOnWriteArrayList<>();
  final AtomicInteger closed = new AtomicInteger();
  volatile Supplier<Probe> finding = Probe::usable;

  private final RungDescriptor descriptor;

  /** Claims every feature but these. */
  UnconfinedRung(String name, Feature... lacking) {
    List<Feature> features = new ArrayList<>(Feature.all());
    features.removeAll(List.of(lacking));
    descriptor =
        RungDescriptor.builder(name, "no confinement")
            .features(features.toArray(Feature[]::new))
            .option("runtime", "read by no one")
            .build();
  }

  @Override
  public RungDescriptor descriptor() {
    return descriptor;
  }

  @Override
  public Probe probe(RungContext context) {
    probes.add(context);
    return finding.get();
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) {
    Sandbox sandbox = sandboxFor(spec);
    sandboxes.add(sandbox);
    specs.add(spec);
    return sandbox;
  }

  private Sandbox sandboxFor(SandboxSpec spec) {
    return new Sandbox() {
      private volatile boolean killed;
      private Process process;

      @Override
      public synchronized Running start(Launch launch) throws RungException {
        if (killed) {
          throw new RungException("killed before the start", "");
        }
        launches.add(launch);
        ProcessBuilder builder =
            new ProcessBuilder(launch.command()).directory(new File(spec.workingDirectory()));
        builder.environment().clear();
        builder.environment().putAll(launch.environment());
        try {
          process = builder.start();
        } catch (IOException e) {
          throw ProgramException.notFound(e.getMessage(), "");
        }
        processes.add(process);
        return running(process, () -> killed);
      }

      @Override
      public boolean isAlive() {
        return !killed;
      }

      @Override
      public synchronized void kill() {
        killed = true;
        if (process != null) {
          process.toHandle().destroyForcibly();
        }
      }

      @Override
      public void close() {
        kill();
        closed.incrementAndGet();
      }
    };
  }

  private static Running running(Process process, BooleanSupplier killed) {
    return new Running() {
      @Override
      public OutputStream stdin() {
        return process.getOutputStream();
      }

      @Override
      public InputStream stdout() {
        return process.getInputStream();
      }

      @Override
      public InputStream stderr() {
        return process.getErrorStream();
      }

      @Override
      public Exit await() throws InterruptedException {
        int code = process.waitFor();
        return killed.getAsBoolean() ? Exit.killed() : Exit.withCode(code);
      }
    };
  }

  SandboxSpec lastSpec() {
    return specs.get(specs.size() - 1);
  }

  Launch lastLaunch() {
    return launches.get(launches.size() - 1);
  }
}
