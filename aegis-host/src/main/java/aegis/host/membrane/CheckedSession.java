package aegis.host.membrane;

import aegis.api.Outcome;
import aegis.api.mint.MintedSession;
import aegis.host.call.LiveSession;
import aegis.host.call.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.Future;

/** A session in an agent's hands: each write passes the flow check, and each read is recorded. */
final class CheckedSession implements MintedSession.Backing {
  private final LiveSession live;
  private final Authority authority;
  private final Object identity = new Object();
  private final InputStream stdout;
  private final InputStream stderr;
  private final OutputStream stdin =
      new OutputStream() {
        @Override
        public void write(int b) throws IOException {
          write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          Optional<String> objection = objection();
          if (objection.isPresent()) {
            authority.refusal(Verdict.refused(objection.get()), "stdin");
            throw new IOException(objection.get());
          }
          live.stdin().write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
          live.stdin().close();
        }
      };

  CheckedSession(LiveSession live, Authority authority) {
    this.live = live;
    this.authority = authority;
    stdout = new Output(live.stdout());
    stderr = new Output(live.stderr());
  }

  private Optional<String> objection() {
    return authority.scope().flow().objection(authority.plan(), identity);
  }

  private void disclose() {
    if (live.call().hasStarted()) {
      authority.scope().flow().receive(authority.plan().label(), identity);
    }
  }

  @Override
  public OutputStream stdin() {
    return stdin;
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
    disclose();
    return live.outcome();
  }

  /** A signal's number is data too, so where a write would be refused it can only kill. */
  @Override
  public void signal(int number) {
    if (objection().isPresent()) {
      live.kill();
    } else {
      live.signal(number);
    }
  }

  @Override
  public void kill() {
    live.kill();
  }

  private final class Output extends InputStream {
    private final InputStream source;

    Output(InputStream source) {
      this.source = source;
    }

    private int told(int answer) {
      disclose();
      return answer;
    }

    @Override
    public int read() throws IOException {
      return told(source.read());
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return told(source.read(bytes, offset, length));
    }

    @Override
    public int available() throws IOException {
      return told(source.available());
    }

    @Override
    public void close() throws IOException {
      source.close();
    }
  }
}
