package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An MCP server on a free port of loopback. */
final class HttpMcpServer implements AutoCloseable {
  private static final Pattern SERVING = Pattern.compile("serving (\\S+)\n");

  final RunningCommand started;
  final URI url;
  private final AtomicInteger tokens = new AtomicInteger();

  /** Starts a command that prints its URL. */
  HttpMcpServer(TestCommand command) throws IOException {
    started = command.start();
    RunningCommand.eventually(
        "it listens",
        () -> !started.process().isAlive() || SERVING.matcher(started.stderr()).find());
    Matcher serving = SERVING.matcher(started.stderr());
    assertThat(serving.find()).as("%s", started.stderr()).isTrue();
    url = URI.create(serving.group(1));
  }

  /** Starts a gateway with enough tokens for each client to be a separate caller. */
  static HttpMcpServer withTokens(UserWorkspace here, String... flags) throws IOException {
    here.write(
        "tokens",
        IntStream.range(0, 200).mapToObj(n -> "token-" + n).collect(Collectors.joining("\n")));
    return new HttpMcpServer(
        GatewayFixtures.serve(here)
            .with("--http", "127.0.0.1:0", "--token-file", "tokens")
            .with(flags));
  }

  String newToken() {
    return "token-" + tokens.getAndIncrement();
  }

  ScriptedHttpClient agent(ScriptedClient.Era era) {
    return new ScriptedHttpClient(url, newToken(), era);
  }

  @Override
  public void close() {
    started.process().destroy();
    started.await();
  }
}
