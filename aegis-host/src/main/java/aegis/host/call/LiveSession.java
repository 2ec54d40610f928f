package aegis.host.call;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.mint.MintedSession;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import aegis.spi.Feature;
import aegis.spi.Launch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A call whose streams stay open to the caller. It shows none of the rung's own objects or words.
 */
public final class LiveSession implements MintedSession.Backing {
  private final BoundedPipe stdout = new BoundedPipe();
  private final BoundedPipe stderr = new BoundedPipe();
  private final Call call;
  private final boolean hasSignals;

  /** The tool's stdin, once the request's own input has gone in; empty if the call is over. */
  private final CompletableFuture<Optional<OutputStream>> fed = new CompletableFuture<>();

  private final OutputStream stdin =
      new OutputSink() {
        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          Objects.checkFromIndexSize(offset, length, bytes.length);
          try {
            OutputStream target =
                fed.join().filter(open -> !call.isEnding()).orElseThrow(IOException::new);
            call.countInput(length);
            target.write(bytes, offset, length);
            target.flush();
          } catch (IOException | RuntimeException | LinkageError rungsOwnWords) {
            throw new IOException("the tool takes no more input");
          }
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // If closing fails, the tool has gone.
        public void close() {
          fed.thenAccept(target -> target.ifPresent(LiveSession::closeQuietly));
        }
      };

  @SuppressWarnings("FutureReturnValueIgnored") // Completing a future cannot fail.
  public LiveSession(
      ResolvedTool plan, Workers workers, @Nullable SandboxPool pool, Witness witness) {
    call = new Call(plan, plan.limits(true), workers, pool, witness, stdout, stderr, bytes -> true);
    hasSignals = plan.rung().offers(Feature.SIGNALS);
    call.outcome().thenRun(() -> fed.complete(Optional.empty()));
  }

  private static void closeQuietly(OutputStream target) {
    try {
      target.close();
    } catch (IOException gone) {
      // The tool closed its end first.
    }
  }

  public Call call() {
    return call;
  }

  /** Starts the tool, and waits until it runs or has failed to. */
  public void begin(Launch launch, Request request) {
    InputStream input = call.counted(request);
    call.begin(
        launch,
        target -> {
          try {
            input.transferTo(target);
            target.flush();
          } catch (IOException unread) {
            // A tool need not read its input.
          } finally {
            fed.complete(Optional.of(target));
          }
        });
    call.await(call.started());
  }

  @Override
  public OutputStream stdin() {
    return stdin;
  }

  @Override
  public InputStream stdout() {
    return stdout.reader();
  }

  @Override
  public InputStream stderr() {
    return stderr.reader();
  }

  @Override
  public Future<Outcome> outcome() {
    return call.outcome();
  }

  @Override
  public void signal(int number) {
    if (!hasSignals) {
      kill();
    } else if (!call.isEnding()) {
      call.endOnFailure(() -> call.started().join().ifPresent(running -> running.signal(number)));
    }
  }

  @Override
  public void kill() {
    call.end(Verdict.severed("the session was killed"));
    call.outcome().join();
  }
}
