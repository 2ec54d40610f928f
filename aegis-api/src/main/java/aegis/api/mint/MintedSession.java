package aegis.api.mint;

import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Session;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The only implementation of {@link Session}. */
public final class MintedSession implements Session {
  /** The host's side of a session. */
  public interface Backing {
    OutputStream stdin();

    InputStream stdout();

    InputStream stderr();

    Future<Outcome> outcome();

    void signal(int number);

    void kill();
  }

  private static final int LAST_SIGNAL = 64;

  private final Label label;
  private final Backing backing;

  public MintedSession(Label label, Backing backing) {
    this.label = label;
    this.backing = backing;
  }

  @Override
  public OutputStream stdin() {
    return backing.stdin();
  }

  @Override
  public InputStream stdout() {
    return backing.stdout();
  }

  @Override
  public InputStream stderr() {
    return backing.stderr();
  }

  @Override
  public Label label() {
    return label;
  }

  @Override
  public void signal(int number) {
    if (number < 1 || number > LAST_SIGNAL) {
      throw new IllegalArgumentException("a signal's number is from 1 to 64, not " + number);
    }
    backing.signal(number);
  }

  @Override
  public Outcome await() throws InterruptedException {
    return await(Duration.ofNanos(Long.MAX_VALUE)).orElseThrow();
  }

  @Override
  public Optional<Outcome> await(Duration timeout) throws InterruptedException {
    try {
      return Optional.of(
          backing.outcome().get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS));
    } catch (TimeoutException stillRunning) {
      return Optional.empty();
    } catch (ExecutionException e) {
      throw new IllegalStateException("the host gave the session no outcome", e);
    }
  }

  @Override
  public void kill() {
    backing.kill();
  }
}
