package aegis.init;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A guard that a {@link ForkServer} has started. It is no child of the JVM, so one pipe stands for
 * the signal that ends it, and another for its exit status.
 */
final class ForkedGuard implements InitTransport {
  private static final int KILLED_STATUS = 128 + 9;

  private final Deque<Closeable> pipes = new ArrayDeque<>();
  private final OutputStream out;
  private final InputStream in;
  private final InputStream status;
  private final OutputStream stop;
  private final RungContext context;
  private final AtomicBoolean killed = new AtomicBoolean();
  private final AtomicBoolean awaited = new AtomicBoolean();
  private final CompletableFuture<Integer> exit = new CompletableFuture<>();

  /** Opens the pipes that a server offers in this folder of descriptors. */
  ForkedGuard(Path descriptors, RungContext context) throws IOException {
    this.context = context;
    try {
      out = keep(new FileOutputStream(offered(descriptors, 0), true));
      in = keep(new BufferedInputStream(new FileInputStream(offered(descriptors, 1))));
      status = keep(new FileInputStream(offered(descriptors, 2)));
      stop = keep(new FileOutputStream(offered(descriptors, 3), true));
    } catch (IOException e) {
      pipes.forEach(ForkedGuard::close);
      throw e;
    }
  }

  private static String offered(Path descriptors, int index) {
    return descriptors + "/" + (InitProtocol.FIRST_OFFERED_FD + index);
  }

  private <T extends Closeable> T keep(T pipe) {
    pipes.add(pipe);
    return pipe;
  }

  /** For a guard that was never asked for, or whose channel nothing reads. */
  void closePipes() {
    pipes.forEach(ForkedGuard::close);
  }

  private static void close(Closeable pipe) {
    try {
      pipe.close();
    } catch (IOException gone) {
      // The descriptor is freed all the same.
    }
  }

  @Override
  public InputStream in() {
    return in;
  }

  @Override
  public OutputStream out() {
    return out;
  }

  @Override
  public void kill() {
    if (!killed.getAndSet(true)) {
      // Closing alone would wait for a process that the JVM is starting to drop its copy.
      try (stop) {
        stop.write(0);
      } catch (IOException dead) {
        // The guard has exited.
      }
    }
  }

  @Override
  public void awaitDeath() throws RungException {
    kill();
    if (!awaited.getAndSet(true)) {
      try {
        ChannelThreads.POOL.execute(this::readStatus);
      } catch (OutOfMemoryError noThread) {
        readStatus();
      }
    }
    try {
      long seconds = context.patience(GuardProcess.EXIT_TIMEOUT).toSeconds();
      exit.copy().orTimeout(seconds, TimeUnit.SECONDS).join();
    } catch (CompletionException late) {
      throw GuardProcess.stuck();
    }
  }

  /** The pipe ends when the guard has exited. The last byte in it is the guard's status. */
  private void readStatus() {
    synchronized (out) {
      close(out);
    }
    try (status) {
      int last = KILLED_STATUS;
      for (int next; (next = status.read()) >= 0; ) {
        last = next;
      }
      exit.complete(last);
    } catch (IOException e) {
      exit.completeExceptionally(e);
    }
  }

  @Override
  public boolean ranOutOfMemory() {
    return exit.join() == InitProtocol.STATUS_OUT_OF_MEMORY;
  }

  @Override
  public String complaint() {
    return GuardProcess.endedEarly(exit.join());
  }
}
