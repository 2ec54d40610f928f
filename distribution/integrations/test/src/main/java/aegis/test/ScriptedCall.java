package aegis.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.api.mint.MintedSession;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;

/** One call or session of a {@link ScriptedTool}. */
public final class ScriptedCall {
  private final Request request;
  private final Label label;
  private final ByteArrayOutputStream input = new ByteArrayOutputStream();
  private final List<Integer> signals = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();

  ScriptedCall(String tool, Request request) {
    this.request = request;
    label = Label.of(List.of(), List.of("tool:" + tool));
    try {
      request.input().transferTo(input);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the request, with its arguments. */
  public Request request() {
    return request;
  }

  /** Returns the request's input and all that has been written to the session, as UTF-8. */
  public String inputText() {
    return input.toString(UTF_8);
  }

  /** Returns the signals that the session was sent. They do not end it. */
  public List<Integer> signals() {
    return List.copyOf(signals);
  }

  /** Returns how the call ended, or nothing while it runs. One that was killed is severed. */
  public Optional<Outcome> outcome() {
    return outcome.isDone() ? Optional.of(outcome.join()) : Optional.empty();
  }

  /** The first outcome counts. As on a host, it has the tool's taint unless it is a refusal. */
  void end(Outcome ending) {
    outcome.complete(
        Outcomes.withLabel(ending, ending instanceof Outcome.Refused ? Label.empty() : label));
  }

  CompletableFuture<Outcome> ending() {
    return outcome;
  }

  /** Returns a session whose streams give the outcome's output, once there is an outcome. */
  Session session() {
    InputStream stdout = new Output(Outcome::stdout);
    InputStream stderr = new Output(Outcome::stderr);
    return new MintedSession(
        outcome().map(Outcome::label).orElse(label),
        new MintedSession.Backing() {
          @Override
          public OutputStream stdin() {
            return input;
          }

          @Override
          public InputStream stdout() {
            return stdout;
          }

          @Override
          public InputStream stderr() {
            return stderr;
          }

          @Override
          public Future<Outcome> outcome() {
            return outcome.thenApply(Outcomes::withoutOutput);
          }

          @Override
          public void signal(int number) {
            signals.add(number);
          }

          @Override
          public void kill() {
            end(Outcomes.severed("the session was killed"));
          }
        });
  }

  private final class Output extends InputStream {
    private final CompletableFuture<ByteArrayInputStream> bytes;

    Output(Function<Outcome, byte[]> stream) {
      bytes = outcome.thenApply(stream.andThen(ByteArrayInputStream::new));
    }

    private InputStream await() throws IOException {
      try {
        return bytes.get();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      } catch (ExecutionException e) {
        throw new IOException(e);
      }
    }

    @Override
    public int read() throws IOException {
      return await().read();
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      return await().read(into, offset, length);
    }
  }
}
