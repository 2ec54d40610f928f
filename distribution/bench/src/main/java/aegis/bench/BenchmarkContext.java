package aegis.bench;

import aegis.api.Grant;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.Tool;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The folder, host and effort of one row. Closing it stops everything that the row started. */
final class BenchmarkContext implements AutoCloseable {
  static final Path HOME = Path.of(System.getProperty("aegis.home", "."));
  static final Path MODULE = Path.of(System.getProperty("aegis.bench", "."));
  static final String LAUNCHER = HOME.resolve("bin/aegis").toString();
  static final ObjectMapper JSON = new ObjectMapper();

  private final String row;
  private final Path folder;
  private final Path state;
  private final Map<String, String> variables = new HashMap<>();
  private final Aegis host;
  private final Conversation conversation;
  private final Deque<Runnable> cleanups = new ArrayDeque<>();
  private Effort effort;

  BenchmarkContext(String row, Path scratch, Aegis host, Effort effort) throws IOException {
    this.row = row;
    this.effort = effort;
    folder = Files.createDirectory(scratch.resolve(row));
    this.host = host;
    state = host.state();
    conversation = host.newConversation(row);
  }

  /**
   * Returns the host that all rows share, as in an application. A new host would load plugin
   * classes that the JIT has not compiled yet.
   */
  static Aegis hostIn(Path scratch) {
    return Aegis.builder().plugins(HOME.resolve("plugins")).state(scratch.resolve("state")).build();
  }

  /** Returns a folder for all the rows, which keeps their calls out of the user's own audit log. */
  static Path scratch() throws IOException {
    Path scratch = Files.createTempDirectory("aegis-bench-");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(scratch)));
    return scratch;
  }

  private static void remove(Path scratch) {
    try {
      new ProcessBuilder("rm", "-rf", "--one-file-system", scratch.toString()).start().waitFor();
    } catch (IOException | InterruptedException e) {
      System.err.println("bench: " + scratch + " is left: " + e);
    }
  }

  static boolean isRoot() throws IOException {
    return Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);
  }

  Path folder() {
    return folder;
  }

  /** Returns the folder in which the host's rungs keep what they build. */
  Path cache() throws IOException {
    try (DirectoryStream<Path> caches = Files.newDirectoryStream(state, "cache-*")) {
      return caches.iterator().next();
    }
  }

  Aegis host() {
    return host;
  }

  Grant grant(Tool tool) {
    return conversation.grant(tool);
  }

  void onClose(Runnable cleanup) {
    cleanups.push(cleanup);
  }

  /** Returns the least number of samples for each side. */
  int samples() {
    return effort.samples();
  }

  /** For a row whose target is closer to its ratio than the usual samples could tell. */
  void takeMoreSamples() {
    effort = new Effort(effort.time(), 5 * effort.samples());
  }

  /** Sets a variable for the programs that the row starts from now on. */
  void setVariable(String name, String value) {
    variables.put(name, value);
  }

  /** Runs a program, and throws if it fails. */
  void execute(List<String> command) throws IOException, InterruptedException {
    if (program(command).redirectOutput(ProcessBuilder.Redirect.DISCARD).start().waitFor() != 0) {
      throw failure(String.join(" ", command) + " failed");
    }
  }

  /** Returns a program to start in the row's folder. Its stderr goes to a log. */
  ProcessBuilder program(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().put("AEGIS_STATE", state.toString());
    builder.environment().putAll(variables);
    return builder.redirectError(
        ProcessBuilder.Redirect.appendTo(folder.resolve("stderr").toFile()));
  }

  /** Returns a failure that ends with the last lines of the stderr of the row's programs. */
  IOException failure(String what) throws IOException {
    Path log = folder.resolve("stderr");
    List<String> lines = Files.exists(log) ? Files.readAllLines(log) : List.of();
    return new IOException(
        what + ": " + String.join(" ", lines.subList(Math.max(0, lines.size() - 3), lines.size())));
  }

  /** Times two contenders, with a pause of this many milliseconds before each run. */
  List<BenchmarkResult> compare(Contender ours, Contender peer, RatioTarget target, int pause)
      throws IOException, InterruptedException {
    List<Samples> both = measure(List.of(ours, peer), pause);
    return List.of(new BenchmarkResult(row, "ms", both.get(0), both.get(1), target));
  }

  /** The same for any number, so that several results can share the samples of one. */
  List<Samples> measure(List<Contender> all, int pause) throws IOException, InterruptedException {
    return AlternatingTimer.run(all, effort, Duration.ofMillis(pause));
  }

  @Override
  public void close() {
    cleanups.forEach(Runnable::run);
    conversation.close();
  }
}
