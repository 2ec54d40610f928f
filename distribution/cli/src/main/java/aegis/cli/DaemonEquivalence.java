package aegis.cli;

import aegis.daemon.call.CallRequest;
import aegis.daemon.call.DeclinedException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Declines a command whose result in the daemon could differ from that in a JVM of its own. The
 * client has already compared what the kernel knows of the two processes.
 */
final class DaemonEquivalence {
  /**
   * Any other rung may read any variable, or have progress to report. Of these, the last two find
   * their runtime on {@code PATH}.
   */
  private static final Set<String> RUNGS =
      Set.of("process", "process-landlock", "container", "gvisor");

  private static final Set<String> RUNGS_WITH_RUNTIME = Set.of("container", "gvisor");

  /** The variables that the JVM or the host reads for all calls alike. */
  private static final Set<String> SETTINGS =
      Set.of(
          "HOME",
          "RUSTUP_HOME",
          "AEGIS_CONCURRENCY",
          "AEGIS_PATIENCE",
          "AEGIS_LOG",
          "AEGIS_JAVA_OPTS",
          "JAVA_HOME",
          "JAVA_OPTS",
          "JAVA_TOOL_OPTIONS",
          "JDK_JAVA_OPTIONS",
          "_JAVA_OPTIONS",
          "LD_PRELOAD");

  private static final Set<String> NETWORK_SETTINGS =
      Set.of(
          "http_proxy",
          "https_proxy",
          "all_proxy",
          "no_proxy",
          "HTTP_PROXY",
          "HTTPS_PROXY",
          "ALL_PROXY",
          "NO_PROXY",
          "SSL_CERT_FILE",
          "HOSTALIASES",
          "LOCALDOMAIN",
          "RES_OPTIONS");

  /** The settings that name a file. The daemon would look for a relative one in its own folder. */
  private static final Set<String> PATH_SETTINGS = Set.of("HOME", "RUSTUP_HOME", "SSL_CERT_FILE");

  private static final Path PROC = Path.of("/proc");
  private static final int MAX_LINKS = 40;

  private final Path home;
  private final Path plugins;
  private final Path state;
  private final List<Path> installed = new ArrayList<>();
  private final List<Object> stamps;

  DaemonEquivalence(Path home, Path plugins, Path state) {
    this.home = home;
    this.plugins = plugins.toAbsolutePath();
    this.state = state;
    for (Path folder : List.of(home.resolve("lib"), this.plugins)) {
      installed.add(folder);
      for (String name : Objects.requireNonNullElse(folder.toFile().list(), new String[0])) {
        installed.add(folder.resolve(name));
      }
    }
    stamps = stamps();
  }

  /** A file's size and mtime can survive a rebuild, but its ctime cannot. */
  private List<Object> stamps() {
    List<Object> times = new ArrayList<>();
    for (Path file : installed) {
      try {
        times.add(Files.getAttribute(file, "unix:ctime"));
      } catch (IOException gone) {
        times.add(file);
      }
    }
    return times;
  }

  void requireSameInstallation(CallRequest request) throws DeclinedException {
    String named = request.variables().getOrDefault("AEGIS_PLUGINS", "");
    require(request.home().equals(home), "it was started from another distribution");
    require(request.state().equals(state), "it knows the state folder by another path");
    require(
        plugins.equals(
            named.isEmpty() ? home.resolve("plugins") : request.directory().resolve(named)),
        "it has another plugin folder");
    require(stamps.equals(stamps()), "its jars have changed since it started");
    requireSameValues(SETTINGS, request);
    String log = request.variables().getOrDefault("AEGIS_LOG", "");
    require(log.isEmpty() || log.equals("off"), "its log does not go to the command's stderr");
  }

  /** The command must be able to read the config again, so a pipe will not do. */
  void requireSharedConfig(Optional<Path> config) throws DeclinedException {
    if (config.isPresent()) {
      requireOutsideProc(config.get());
      require(Files.isRegularFile(config.get()), "the config is not a regular file");
    }
  }

  void requireSameResult(Tool tool, CallRequest request) throws DeclinedException {
    require(!tool.workspace().isUsed(), "the tool has a workspace, a terminal or a published port");
    for (String rung : tool.rungs()) {
      require(RUNGS.contains(rung), "the tool may run on the rung \"" + rung + "\"");
      if (RUNGS_WITH_RUNTIME.contains(rung)) {
        requireSameValues(Set.of("PATH"), request);
      }
      for (String value : tool.options().getOrDefault(rung, Map.of()).values()) {
        require(value.indexOf('/') <= 0, "an option of the rung is a relative path");
        requireOutsideProc(request.directory().resolve(value));
      }
    }
    if (!tool.network().isEmpty()) {
      requireSameValues(NETWORK_SETTINGS, request);
    }
    String path =
        request.variables().getOrDefault("PATH", "")
            + ":"
            + tool.variables().getOrDefault("PATH", "");
    require(
        !(":" + path).contains(":/proc/") && !(":" + path).contains(":/dev/fd/"),
        "PATH leads into /proc");
    List<Path> named = new ArrayList<>(List.of(tool.cwd()));
    Stream.of(tool.readable(), tool.writable(), tool.hidden()).forEach(named::addAll);
    tool.home().ifPresent(named::add);
    tool.command().stream()
        .limit(1)
        .filter(word -> word.contains("/"))
        .forEach(word -> named.add(tool.cwd().resolve(word)));
    tool.secrets()
        .forEach(secret -> secret.file().map(tool.directory()::resolve).ifPresent(named::add));
    for (Path each : named) {
      requireOutsideProc(each);
    }
  }

  private static void requireSameValues(Set<String> names, CallRequest request)
      throws DeclinedException {
    for (String name : names) {
      String value = request.variables().get(name);
      if (!Objects.equals(value, System.getenv(name))) {
        throw new DeclinedException("it has another value of " + name);
      }
      if (value != null && !value.isEmpty() && PATH_SETTINGS.contains(name)) {
        require(value.startsWith("/"), name + " is a relative path");
        requireOutsideProc(Path.of(value));
      }
    }
  }

  /** A path such as /dev/stdin or /proc/self/cwd means another file in each process. */
  private static void requireOutsideProc(Path path) throws DeclinedException {
    Deque<Path> ahead = new ArrayDeque<>();
    path.forEach(ahead::add);
    Path here = Path.of("/");
    for (int links = 0; !ahead.isEmpty() && links <= MAX_LINKS; ) {
      Path next = here.resolve(ahead.pop()).normalize();
      if (next.startsWith(PROC)) {
        throw new DeclinedException(path + " leads into /proc");
      }
      if (!Files.isSymbolicLink(next)) {
        here = next;
        continue;
      }
      try {
        Path target = here.resolve(Files.readSymbolicLink(next));
        for (int index = target.getNameCount() - 1; index >= 0; index--) {
          ahead.push(target.getName(index));
        }
      } catch (IOException e) {
        throw new DeclinedException(next + " is being changed", e);
      }
      here = Path.of("/");
      links++;
    }
  }

  private static void require(boolean condition, String otherwise) throws DeclinedException {
    if (!condition) {
      throw new DeclinedException(otherwise);
    }
  }
}
