package aegis.daemon;

import static java.util.Objects.requireNonNull;

import aegis.daemon.call.CallService;
import aegis.daemon.call.ServedCalls;
import aegis.daemon.control.ControlClient;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import aegis.daemon.control.OperatorRequests;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.workspace.Workspaces;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * The one process of a state folder that holds its running workspaces between commands, and serves
 * {@code run} and {@code call}.
 */
public final class Daemon {
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration LOCK_INTERVAL = Duration.ofMillis(50);
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration CLIENT_TIMEOUT = Duration.ofSeconds(2);

  private Daemon() {}

  /** Returns a link to the daemon's socket, which leads nowhere while none runs. */
  static Path socket(Path privateFolder) {
    return privateFolder.resolve("daemon.sock");
  }

  /**
   * Serves until it is told to stop, or has had no running workspace and no client for so long. It
   * then lets its running calls end, while another daemon may already start.
   *
   * @return false, at once, if another daemon runs
   */
  public static boolean run(Aegis host, CallService service, Duration idle)
      throws IOException, InterruptedException {
    Path link = socket(host.privateFolder());
    try (FileChannel lock =
        FileChannel.open(
            host.privateFolder().resolve("daemon.lock"),
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE)) {
      // The holder may be just starting, or just stopping.
      Instant end = Instant.now().plus(host.patience(LOCK_TIMEOUT));
      while (lock.tryLock() == null) {
        Optional<ControlClient> other = ControlClient.connect(link);
        other.ifPresent(ControlClient::close);
        if (other.isPresent()) {
          return false;
        }
        if (Instant.now().isAfter(end)) {
          throw new ConfigException(
              "another daemon holds " + host.privateFolder() + ", but does not answer. Kill it");
        }
        Thread.sleep(LOCK_INTERVAL.toMillis());
      }
      serve(host, service, lock, idle);
      return true;
    }
  }

  private static void serve(Aegis host, CallService service, FileChannel lock, Duration idle)
      throws IOException, InterruptedException {
    Path link = socket(host.privateFolder());
    ServedCalls calls = new ServedCalls(service);
    CountDownLatch stopped = new CountDownLatch(1);
    try (Workspaces workspaces = Workspaces.of(host)) {
      WorkspaceRequests requests = new WorkspaceRequests(host, workspaces);
      Map<String, ControlServer.Handler> handlers = new HashMap<>(requests.handlers());
      handlers.putAll(
          OperatorRequests.handlers(
              host,
              () -> calls.addTo(OperatorRequests.statusOf(workspaces, requests.closeStopped()))));
      handlers.put(
          "daemon status",
          (request, client) -> {
            ObjectNode status = ControlFrame.object().put("served", calls.served());
            requests.closeStopped().forEach(status.putArray("workspaces")::add);
            return status;
          });
      handlers.put(
          "daemon warm up",
          (request, client) -> {
            service.warmUp();
            return ControlFrame.object();
          });
      handlers.put(
          "daemon stop",
          (request, client) -> {
            Files.deleteIfExists(link);
            workspaces.close();
            stopped.countDown();
            return ControlFrame.object();
          });
      try (ControlServer server = new ControlServer(host, handlers, calls)) {
        Files.deleteIfExists(link);
        Files.createSymbolicLink(link, requireNonNull(server.path().getFileName()));
        long lastBusy = System.nanoTime();
        // If the state folder is deleted, nobody could reach this process again.
        while (!stopped.await(TICK.toMillis(), TimeUnit.MILLISECONDS)
            && Files.exists(server.path())) {
          service.expire();
          lastBusy = requests.closeStopped().isEmpty() ? lastBusy : System.nanoTime();
          if (System.nanoTime() - lastBusy >= idle.toNanos()
              && server.closeIfIdle(idle, () -> requests.closeStopped().isEmpty())) {
            break;
          }
        }
        Files.deleteIfExists(link);
        workspaces.close();
        lock.close();
        calls.finish();
        server.awaitClients(CLIENT_TIMEOUT);
      }
    }
  }
}
