package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.net.URI;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code aegis serve --http} in the test's namespaces. It can be killed and started again. */
final class HostUnderTest {
  private static final Pattern SERVING = Pattern.compile("serving (http\\S+)\n");
  private static final int MAX_QUOTED = 4000;

  private final UserWorkspace here;
  private final Namespaces namespaces;
  private final FailFastWaiter waiter;
  private final String token = UUID.randomUUID().toString();
  private RunningCommand running;
  private ProcessHandle process;
  private volatile @Nullable URI url;

  HostUnderTest(UserWorkspace here, Namespaces namespaces, FailFastWaiter waiter) {
    this.here = here;
    this.namespaces = namespaces;
    this.waiter = waiter;
  }

  void start() throws Exception {
    running =
        namespaces
            .command(here.distribution().launcher().toString(), "serve", "--http", "127.0.0.1:0")
            .env("AEGIS_TOKEN", token)
            .env("AEGIS_PATIENCE", Timing.PATIENCE)
            .env("AEGIS_JAVA_OPTS", "-Xmx256m -XX:TieredStopAtLevel=1")
            .start();
    waiter.await(
        "the host listens",
        () -> !running.process().isAlive() || SERVING.matcher(running.stderr()).find());
    Matcher serving = SERVING.matcher(running.stderr());
    assertThat(serving.find()).as("the host listens: %s", stderrTail()).isTrue();
    process = running.process().children().findFirst().orElseThrow();
    url = URI.create(serving.group(1));
  }

  /** Connects to the host that runs now, and never to a port that a dead one has given up. */
  HttpConnection connect() throws IOException {
    URI current = url;
    if (current == null) {
      throw new IOException("the host is down");
    }
    return new HttpConnection(current, token);
  }

  /** Makes every later {@link #connect} fail, until the next start. */
  void disconnect() {
    url = null;
  }

  ProcessHandle process() {
    return process;
  }

  /** Sends SIGKILL to the host alone, and does not wait. */
  void kill() {
    disconnect();
    process.destroyForcibly();
  }

  /** Sends SIGTERM, and waits for the end. */
  void stop() throws Exception {
    disconnect();
    process.destroy();
    waiter.await("the host has stopped", () -> !running.process().isAlive());
  }

  /** Returns the end of the latest host's stderr. */
  String stderrTail() {
    String stderr = running.stderr();
    return stderr.substring(Math.max(0, stderr.length() - MAX_QUOTED));
  }
}
