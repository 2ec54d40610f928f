package aegis.host.call;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.mint.MintedSession;
import aegis.host.admission.CallKind;
import aegis.host.notice.AgentNotes;
import aegis.host.outcome.Verdict;
import aegis.spi.Feature;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * The caller's end of a call whose streams stay open. It exposes no object or message of a rung.
 */
public final class SessionCall implements MintedSession.Backing {
  private final BoundedPipe stdout = new BoundedPipe();
  private final BoundedPipe stderr = new BoundedPipe();
  private final OutputStream stdin = new Stdin();
  private final CallStreams streams;
  private final Call call;
  private final boolean hasSignals;

  /** The tool's stdin, once the request's own input has been written; empty if the call is over. */
  private final CompletableFuture<Optional<OutputStream>> toolStdin = new CompletableFuture<>();

  @SuppressWarnings("FutureReturnValueIgnored") // Completing a future cannot fail.
  private SessionCall(CallContext context, CallKind kind, Request request) {
    streams =
        new CallStreams(
            request, stdout, stderr, in -> toolStdin.complete(Optional.of(in)), bytes -> true);
    call = new Call(context, kind, streams);
    hasSignals = context.tool().rung().offers(Feature.SIGNALS);
    call.outcome().thenRun(() -> toolStdin.complete(Optional.empty()));
  }

  /** Starts a session, and waits until its tool runs or the session has ended. */
  public static SessionCall open(CallContext context, CallKind kind, Request request) {
    SessionCall session = new SessionCall(context, kind, request);
    session.call.start(request);
    session.call.await(session.call.running());
    return session;
  }

  /** Tells whether the rung was told to start the tool, so that the output may depend on it. */
  public boolean wasStarted() {
    return call.wasStarted();
  }

  /** Has the rung apply the writes that it holds back. Returns false if they may be lost. */
  public boolean checkpoint() {
    return call.checkpoint();
  }

  public AgentNotes agentNotes() {
    return call.agentNotes();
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
      try {
        call.running().join().ifPresent(tool -> tool.signal(number));
      } catch (Throwable failure) {
        call.killAfterFault(failure);
      }
    }
  }

  @Override
  public void kill() {
    call.kill(Verdict.severed("the session was killed"));
    call.outcome().join();
  }

  private final class Stdin extends OutputStream {
    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      Objects.checkFromIndexSize(offset, length, bytes.length);
      try {
        OutputStream target =
            toolStdin.join().filter(open -> !call.isEnding()).orElseThrow(IOException::new);
        streams.stdinBytes.addAndGet(length);
        target.write(bytes, offset, length);
        target.flush();
      } catch (IOException | RuntimeException | LinkageError mayNameTheRung) {
        throw new IOException("the tool takes no more input");
      }
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // If closing fails, the tool has gone.
    public void close() {
      toolStdin.thenAccept(target -> target.ifPresent(CallStreams::closeStdin));
    }
  }
}
