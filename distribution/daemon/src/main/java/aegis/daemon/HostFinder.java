package aegis.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.daemon.control.ControlClient;
import aegis.daemon.control.SocketPaths;
import aegis.host.config.ConfigException;
import aegis.workspace.store.WorkspaceFolder;
import aegis.workspace.store.WorkspaceLock;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Finds the running host that a command should ask, and starts the daemon where that is needed. */
public final class HostFinder {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  private final Path privateFolder;

  public HostFinder(Path privateFolder) {
    this.privateFolder = privateFolder;
  }

  public Optional<ControlClient> daemon() {
    return ControlClient.connect(Daemon.socket(privateFolder));
  }

  /**
   * Returns the process that holds a workspace, if it answers. Throws if there is no such
   * workspace.
   */
  public Optional<ControlClient> holderOf(String name) throws IOException {
    WorkspaceFolder folder = WorkspaceFolder.in(privateFolder, name);
    if (!folder.exists()) {
      throw folder.missing();
    }
    return WorkspaceLock.holderOf(folder)
        .flatMap(holder -> ControlClient.connect(SocketPaths.of(privateFolder, holder.pid())))
        .map(ControlClient::requireSameVersion);
  }

  /** Returns the daemon, and first starts it by this command unless it runs. */
  public ControlClient startDaemon(Supplier<ProcessBuilder> command)
      throws IOException, InterruptedException {
    Path log = privateFolder.resolve("daemon.log");
    Instant end = Instant.now().plus(START_TIMEOUT);
    Process started = null;
    while (true) {
      Optional<ControlClient> daemon = daemon();
      if (daemon.isPresent()) {
        return daemon.get().requireSameVersion();
      }
      if (Instant.now().isAfter(end)
          || (started != null && !started.isAlive() && started.exitValue() != 0)) {
        List<String> lines = new String(Files.readAllBytes(log), UTF_8).lines().toList();
        throw new ConfigException(
            "the daemon did not start. "
                + (lines.isEmpty()
                    ? "See " + log
                    : "It said: " + lines.get(lines.size() - 1).replaceFirst("^aegis: ", "")));
      }
      // One that found another daemon has exited with 0, and that other may since have stopped.
      if (started == null || !started.isAlive()) {
        started =
            command
                .get()
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
      }
      Thread.sleep(POLL_INTERVAL.toMillis());
    }
  }
}
