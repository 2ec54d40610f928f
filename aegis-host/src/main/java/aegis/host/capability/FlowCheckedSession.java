package aegis.host.capability;

import aegis.api.Outcome;
import aegis.api.mint.MintedSession;
import aegis.host.call.CallContext;
import aegis.host.call.SessionCall;
import aegis.host.outcome.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.Future;

/**
 * The session that an agent holds. Each write passes the flow check, and each read joins the tool's
 * label into the conversation.
 */
final class FlowCheckedSession implements MintedSession.Backing {
  private final SessionCall session;
  private final CallContext context;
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
          Optional<String> violation = violation();
          if (violation.isPresent()) {
            context.recordRefusal(Verdict.refused(violation.get()), "stdin");
            throw new IOException(violation.get());
          }
          session.stdin().write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
          session.stdin().close();
        }
      };

  FlowCheckedSession(SessionCall session, CallContext context) {
    this.session = session;
    this.context = context;
    stdout = new Output(session.stdout());
    stderr = new Output(session.stderr());
  }

  private Optional<String> violation() {
    return context.conversation().flowViolation(context.tool(), identity);
  }

  private void joinLabel() {
    if (session.wasStarted()) {
      context.conversation().join(context.tool().label(), identity);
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
    joinLabel();
    return session.outcome();
  }

  /**
   * A signal's number is data too. Where a write would be refused, a signal kills the tool instead.
   */
  @Override
  public void signal(int number) {
    if (violation().isPresent()) {
      session.kill();
    } else {
      session.signal(number);
    }
  }

  @Override
  public void kill() {
    session.kill();
  }

  private final class Output extends InputStream {
    private final InputStream source;

    Output(InputStream source) {
      this.source = source;
    }

    private int afterJoiningLabel(int answer) {
      joinLabel();
      return answer;
    }

    @Override
    public int read() throws IOException {
      return afterJoiningLabel(source.read());
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return afterJoiningLabel(source.read(bytes, offset, length));
    }

    @Override
    public int available() throws IOException {
      return afterJoiningLabel(source.available());
    }

    @Override
    public void close() throws IOException {
      source.close();
    }
  }
}
