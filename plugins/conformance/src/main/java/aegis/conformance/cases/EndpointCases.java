package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.NETWORK;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.Waiter;
import aegis.host.config.ConfigException;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;

/**
 * A tool reaches the endpoints that it was granted, and no other. The kit runs every server itself.
 */
final class EndpointCases {
  private EndpointCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a granted endpoint carries 2 MiB each way, and a half-close",
            EndpointCases::bytes,
            NETWORK),
        CheckDefinition.of("a second server stays out of reach", EndpointCases::second, NETWORK),
        CheckDefinition.of(
            "a name under a wildcard resolves, and another is reported",
            EndpointCases::names,
            NETWORK,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "revocation closes an open connection", EndpointCases::revocation, NETWORK),
        CheckDefinition.of(
            "a secret reaches its host, and never the tool", EndpointCases::secret, NETWORK));
  }

  /** Accepts connections one at a time, and echoes what each sends, up to an empty line. */
  private static final class EchoServer implements Closeable {
    final ServerSocket listener =
        new ServerSocket(0, 4, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    final int port = listener.getLocalPort();
    final String endpoint = "localhost:" + port;
    final List<String> received = new CopyOnWriteArrayList<>();

    EchoServer() throws IOException {}

    EchoServer serve(String preamble) {
      Thread thread =
          new Thread(
              () -> {
                while (!listener.isClosed()) {
                  try (Socket client = listener.accept()) {
                    String text = read(new BufferedInputStream(client.getInputStream()));
                    received.add(text);
                    client.getOutputStream().write((preamble + text).getBytes(ISO_8859_1));
                  } catch (IOException gone) {
                    // The check fails later if an expected message is missing.
                  }
                }
              });
      thread.setDaemon(true);
      thread.start();
      return this;
    }

    private static String read(InputStream in) throws IOException {
      StringBuilder text = new StringBuilder();
      for (int next; text.indexOf("\r\n\r\n", text.length() - 4) < 0 && (next = in.read()) >= 0; ) {
        text.append((char) next);
      }
      return text.toString();
    }

    @Override
    public void close() throws IOException {
      listener.close();
    }
  }

  private static Outcome talk(CheckRun run, EchoServer target, EchoServer granted, byte[] bytes) {
    Tool.Builder tool = run.tool(step("talk", target.port)).network(granted.endpoint);
    return run.grant(tool).capability().invoke(Request.of(bytes));
  }

  private static void bytes(CheckRun run) throws IOException {
    byte[] sent = new byte[2 << 20];
    new Random(1).nextBytes(sent);
    try (EchoServer server = new EchoServer().serve("")) {
      Outcome outcome = talk(run, server, server, sent);
      run.expect(outcome, outcome.succeeded(), "success");
      require(Arrays.equals(sent, outcome.stdout()), "what came back differs from what was sent");
    }
  }

  private static void second(CheckRun run) throws IOException {
    try (EchoServer first = new EchoServer().serve("");
        EchoServer second = new EchoServer().serve("")) {
      talk(run, second, first, "ungranted".getBytes(UTF_8));
      run.output(talk(run, second, second, "control".getBytes(UTF_8)));
      requireEqual("what the second server heard", List.of("control"), second.received);
    }
  }

  /** Names under localhost mean this machine, so the host asks no name server. */
  private static void names(CheckRun run) throws IOException {
    try (EchoServer server = new EchoServer().serve("")) {
      String script =
          "for name in a.granted other; do echo $name >/dev/tcp/$name.localhost/$0; done; true";
      Outcome outcome =
          run.call(
              run.program(
                      List.of(
                          run.systemProgram("bash"), "-c", script, Integer.toString(server.port)))
                  .network("*.granted." + server.endpoint));
      run.output(outcome);
      run.output(talk(run, server, server, "last".getBytes(UTF_8)));
      requireEqual("what the server heard", List.of("a.granted\n", "last"), server.received);
      require(
          run.kitHost().host().report(outcome).notes().toString().contains("other.localhost"),
          "the host was not asked about the ungranted name");
    }
  }

  private static void revocation(CheckRun run) throws Exception {
    try (EchoServer server = new EchoServer()) {
      Grant grant = run.grant(run.tool(step("ask", server.port, "PATH")).network(server.endpoint));
      FutureTask<Outcome> call = new FutureTask<>(() -> grant.capability().invoke(Request.empty()));
      new Thread(call).start();
      server.listener.setSoTimeout((int) Waiter.START_TIMEOUT.toMillis());
      try (Socket client = server.listener.accept()) {
        client.setSoTimeout((int) Waiter.START_TIMEOUT.toMillis());
        EchoServer.read(client.getInputStream());
        grant.revoke();
        requireEqual("the next byte from the tool", -1, client.getInputStream().read());
      }
      run.expectSevered(call.get());
    }
  }

  private static void secret(CheckRun run) throws IOException {
    String value = UUID.randomUUID().toString();
    Path file = Files.writeString(run.folder().resolve("key"), value);
    try (EchoServer server = new EchoServer().serve("HTTP/1.0 200 OK\r\n\r\n")) {
      Tool.Builder tool =
          run.tool(
                  step("read", "~/.aegis-bundle.pem"),
                  step("ask", server.port, "KEY"),
                  step("environment"))
              .network(server.endpoint)
              .secret(Secret.fromFile("KEY", file).withHost("localhost"));
      Optional<ConfigException> problem =
          run.kitHost().host().check(List.of(tool.build())).get(0).problem();
      if (problem.isPresent()) {
        throw new InconclusiveException(String.valueOf(problem.get().getMessage()));
      }
      String output = run.output(tool);
      require(output.startsWith("ok -----BEGIN"), "the tool's home lacks the launch's files");
      require(
          server.received.toString().contains("Key: " + value),
          "the server did not get the secret");
      require(output.contains("Key: ***") && !output.contains(value), "the tool saw the secret");
    }
  }
}
