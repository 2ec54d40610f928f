package aegis.cli.relay;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs a tool as if it were this process: it gets our stdin and our signals, and we its output. */
public final class StdioRelay {
  /**
   * How the call ended.
   *
   * @param signal the signal that this process got, if any
   * @param loss why some input or output did not arrive, if it did not
   */
  public record Ending(Outcome outcome, OptionalInt signal, Optional<String> loss) {}

  private static final Duration GRACE = Duration.ofSeconds(2);
  private static final int CHUNK = 64 << 10;

  private final Grant grant;
  private final CountDownLatch delivered = new CountDownLatch(2);
  private final AtomicInteger signal = new AtomicInteger();
  private volatile @Nullable Session session;
  private volatile @Nullable String loss;

  private StdioRelay(Grant grant) {
    this.grant = grant;
  }

  /** Returns when the tool is dead and its output written. After a signal, that is soon. */
  public static Ending run(Grant grant, Request request, OutputStream stdout, OutputStream stderr)
      throws InterruptedException, IOException {
    StdioRelay relay = new StdioRelay(grant);
    TerminationSignals.onTermination(relay::signalled);
    try (Session session = grant.capability().open(request);
        StandardInput stdin = new StandardInput()) {
      relay.session = session;
      start("stdin", () -> relay.feed(stdin, session.stdin()));
      start("stdout", () -> relay.deliver("stdout", session.stdout(), stdout));
      start("stderr", () -> relay.deliver("stderr", session.stderr(), stderr));
      Outcome outcome = session.await();
      relay.delivered.await();
      int signal = relay.signal.get();
      return new Ending(
          outcome,
          signal == 0 ? OptionalInt.empty() : OptionalInt.of(signal),
          Optional.ofNullable(relay.loss));
    }
  }

  private static void start(String name, Runnable work) {
    Thread thread = new Thread(work, "aegis-" + name);
    thread.setDaemon(true);
    thread.start();
  }

  private void feed(StandardInput source, OutputStream tool) {
    ByteBuffer chunk = ByteBuffer.allocate(CHUNK);
    try (tool) {
      while (source.read(chunk.clear())) {
        tool.write(chunk.array(), 0, chunk.position());
      }
      source.loss().ifPresent(why -> loss = why);
    } catch (IOException unread) {
      // A tool need not read its input.
    }
  }

  /** If the target takes no more, closing the source breaks the tool's pipe in turn. */
  private void deliver(String name, InputStream tool, OutputStream target) {
    byte[] chunk = new byte[CHUNK];
    try (tool) {
      for (int count; (count = tool.read(chunk)) >= 0; ) {
        target.write(chunk, 0, count);
      }
    } catch (IOException e) {
      StandardOutput.loss(name, e).ifPresent(why -> loss = why);
    } catch (OutOfMemoryError e) {
      loss = "the tool's " + name + " does not fit in memory. Lower its output limit";
    } finally {
      delivered.countDown();
    }
  }

  /** Runs on a thread of its own for each signal. A second signal cuts the grace short. */
  private void signalled(int number) {
    Session running = session;
    try {
      if (signal.compareAndSet(0, number) && running != null) {
        start("signal", () -> running.signal(number));
        if (running.await(GRACE).isPresent()
            && delivered.await(GRACE.toMillis(), TimeUnit.MILLISECONDS)) {
          return;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (OutOfMemoryError noThread) {
      // The signal cannot be passed on, so the tool gets no grace.
    }
    grant.revoke();
    // A reader that has stalled must not hold the exit.
    delivered.countDown();
    delivered.countDown();
  }
}
