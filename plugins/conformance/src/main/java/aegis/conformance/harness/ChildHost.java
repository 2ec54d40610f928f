package aegis.conformance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A host in a separate JVM, so that a check can kill it or count its descriptors. */
public final class ChildHost {
  private final Process process;
  private final Path log;

  /**
   * Starts {@code main} with its own arguments, followed by the kit's folder and the rung under
   * test.
   */
  public ChildHost(CheckRun run, Class<?> main, Object... arguments) throws IOException {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    List<String> command =
        new ArrayList<>(
            run.command(
                ProbeStep.step("detach"),
                ProbeStep.step(
                    "exec",
                    java,
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-XX:-UsePerfData",
                    "-D" + Waiter.CLEANUP_SECONDS_PROPERTY + "=" + Waiter.CLEANUP_SECONDS),
                ProbeStep.step("-cp", classPath(), main.getName()),
                ProbeStep.step(arguments),
                ProbeStep.step(run.kitHost().folder())));
    command.addAll(run.kitHost().rungUnderTest().arguments());
    log = Files.createTempFile(run.folder(), "host", ".log");
    process = run.start(new ProcessBuilder(command).redirectOutput(log.toFile()));
  }

  /** Starts the host in the child JVM. The first {@code own} arguments belong to the main class. */
  public static KitHost kitHost(String[] arguments, int own) {
    return KitHost.join(
        RungUnderTest.parse(List.of(arguments).subList(own + 1, arguments.length)),
        Path.of(arguments[own]));
  }

  /** The kit may have come from the class path, the module path, or a test launcher's loader. */
  private static String classPath() {
    List<String> entries = new ArrayList<>();
    entries.add(System.getProperty("jdk.module.path", ""));
    entries.add(System.getProperty("java.class.path", ""));
    for (ClassLoader loader = ChildHost.class.getClassLoader();
        loader != null;
        loader = loader.getParent()) {
      if (loader instanceof URLClassLoader listed) {
        Arrays.stream(listed.getURLs())
            .filter(url -> url.getProtocol().equals("file"))
            .forEach(url -> entries.add(pathOf(url)));
      }
    }
    return entries.stream()
        .flatMap(list -> Arrays.stream(list.split(":", -1)))
        .filter(entry -> !entry.isEmpty())
        .flatMap(
            entry ->
                Files.isDirectory(Path.of(entry))
                    ? Stream.of(entry, entry + "/*")
                    : Stream.of(entry))
        .collect(Collectors.joining(":"));
  }

  private static String pathOf(URL url) {
    try {
      return Path.of(url.toURI()).toString();
    } catch (URISyntaxException notEscaped) {
      return url.getPath();
    }
  }

  /** Returns its pid, which is also that of its process group. */
  public long pid() {
    return process.pid();
  }

  public boolean hasEnded() {
    return !process.isAlive();
  }

  /** Waits for it to end, and returns its status. */
  public int status(Duration deadline) throws InterruptedException {
    ViolationException.require(
        process.waitFor(deadline.toMillis(), TimeUnit.MILLISECONDS),
        "the host did not end in " + deadline.toSeconds() + " s");
    return process.exitValue();
  }

  /** Records its current descendants, and returns a supplier of those that are still running. */
  public Supplier<List<String>> descendants() {
    List<ProcessHandle> now = process.descendants().toList();
    return () ->
        now.stream().filter(HostProcesses::isRunning).map(HostProcesses::describe).toList();
  }

  /** Returns what it printed. */
  public String output() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8)
        .lines()
        .filter(line -> !line.startsWith("SLF4J"))
        .collect(Collectors.joining("\n"));
  }
}
