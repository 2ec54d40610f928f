package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Starts no process: its streams, its end and its faults are whatever a test sets. */
final class ScriptedRung implements Rung {
  /** A part of a rung's work, which may throw or block. */
  interface Step {
    void run() throws RungException, InterruptedException;
  }

  static final String NAME = "zebra";

  final AtomicInteger prepared = new AtomicInteger();
  final AtomicInteger started = new AtomicInteger();
  final AtomicInteger closed = new AtomicInteger();
  final List<Integer> signals = new CopyOnWriteArrayList<>();
  final CountDownLatch killed = new CountDownLatch(1);

  Step onPrepare = () -> {};
  Step onStart = () -> {};
  Step onAwait = () -> {};
  Step onKill = () -> {};
  Step onClose = () -> {};
  Step onSignal = () -> {};
  Supplier<OutputStream> stdin = OutputStream::nullOutputStream;
  Supplier<InputStream> stdout = InputStream::nullInputStream;
  Exit exit = Exit.withCode(0);
  volatile SandboxSpec lastSpec;

  static Step hanging() {
    return () -> new CountDownLatch(1).await();
  }

  /** Blocks until the latch opens, however often it is interrupted. */
  static Step deafUntil(CountDownLatch latch) {
    return () -> {
      while (latch.getCount() > 0) {
        Thread.interrupted();
        LockSupport.parkNanos(1_000_000);
      }
    };
  }

  ScriptedRung printing(String text) {
    stdout = () -> new ByteArrayInputStream(text.getBytes(UTF_8));
    return this;
  }

  ScriptedRung untilKilled() {
    onAwait = killed::await;
    exit = Exit.killed();
    return this;
  }

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder(NAME, "a script")
        .features(Feature.all().toArray(Feature[]::new))
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    return Probe.usable();
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    lastSpec = spec;
    prepared.incrementAndGet();
    run(onPrepare);
    return new Sandbox() {
      @Override
      public Running start(Launch launch) throws RungException {
        started.incrementAndGet();
        run(onStart);
        return new Scripted();
      }

      @Override
      public void kill() {
        runUnchecked(onKill);
        killed.countDown();
      }

      @Override
      public void close() {
        closed.incrementAndGet();
        runUnchecked(onClose);
      }
    };
  }

  private static void run(Step step) throws RungException {
    try {
      step.run();
    } catch (InterruptedException e) {
      throw new RungException("interrupted", "", e);
    }
  }

  private static void runUnchecked(Step step) {
    try {
      run(step);
    } catch (RungException e) {
      throw new IllegalStateException(e);
    }
  }

  private final class Scripted implements Running {
    @Override
    public OutputStream stdin() {
      return stdin.get();
    }

    @Override
    public InputStream stdout() {
      return stdout.get();
    }

    @Override
    public InputStream stderr() {
      return InputStream.nullInputStream();
    }

    @Override
    public Exit await() throws InterruptedException, RungException {
      onAwait.run();
      return exit;
    }

    @Override
    public void signal(int number) {
      runUnchecked(onSignal);
      signals.add(number);
    }
  }
}
