package aegis.e2e.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;

/** A scripted client that starts {@code aegis serve} itself, and uses stdio. */
final class ScriptedStdioClient extends ScriptedClient {
  final Process process;
  private final Path stderr;
  private final Semaphore reading = new Semaphore(1);

  private ScriptedStdioClient(Era era, ProcessBuilder builder) throws IOException {
    super(era);
    stderr = TempFolders.folder("output", User.BUILDER).resolve("stderr");
    process = builder.redirectError(stderr.toFile()).start();
    Thread reader = new Thread(() -> process.inputReader(UTF_8).lines().forEach(this::take));
    reader.setDaemon(true);
    reader.start();
  }

  static ScriptedStdioClient of(UserWorkspace here, Era era) throws IOException {
    return of(GatewayFixtures.serve(here).builder(), era);
  }

  static ScriptedStdioClient of(ProcessBuilder builder, Era era) throws IOException {
    ScriptedStdioClient agent = new ScriptedStdioClient(era, builder);
    agent.handshake();
    return agent;
  }

  private void take(String line) {
    reading.acquireUninterruptibly();
    reading.release();
    received(line);
  }

  /** Stops reading after the next line. */
  void stopReading() {
    reading.acquireUninterruptibly();
  }

  void resumeReading() {
    reading.release();
  }

  /** Tells whether the gateway runs a process whose command line has this ending. */
  boolean runs(String ending) {
    return process
        .descendants()
        .anyMatch(one -> one.info().commandLine().orElse("").endsWith(ending));
  }

  @Override
  void send(JsonNode message) {
    sendLine(message.toString());
  }

  void sendLine(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(stderr(), e);
    }
  }

  /** Returns the gateway's stderr so far. */
  String stderr() {
    try {
      return Files.readString(stderr);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void awaitStderr(String text) {
    RunningCommand.eventually("the operator is told " + text, () -> stderr().contains(text));
  }

  @Override
  public void close() {
    process.toHandle().destroy();
    process.onExit().join();
  }
}
