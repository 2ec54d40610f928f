package aegis.daemon.control;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** A connection to a running host, for one request. */
public final class ControlClient implements AutoCloseable {
  /** Takes the frames that come before the result. */
  public interface Listener {
    void received(ControlFrame frame) throws IOException;
  }

  private static final Duration HELLO_TIMEOUT = Duration.ofSeconds(30);

  private final ControlConnection connection;
  private final JsonNode hello;

  private ControlClient(ControlConnection connection, JsonNode hello) {
    this.connection = connection;
    this.hello = hello;
  }

  /** Returns nothing if no host listens there, or it is just stopping. */
  public static Optional<ControlClient> connect(Path socket) {
    ControlConnection connection;
    try {
      connection = new ControlConnection(SocketPaths.use(socket, SocketChannel::open));
    } catch (IOException absent) {
      return Optional.empty();
    }
    CompletableFuture<Boolean> greeted =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(false, HELLO_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    Future<?> unused =
        greeted.thenAccept(
            inTime -> {
              if (!inTime) {
                connection.close();
              }
            });
    try {
      if (connection.belongsTo(Files.getOwner(socket.resolveSibling("")))) {
        return Optional.of(new ControlClient(connection, connection.receive().json()));
      }
    } catch (IOException stopping) {
      if (greeted.isDone()) {
        throw new ConfigException(
            "the process behind " + socket + " does not answer. Resume it, or kill it", stopping);
      }
    } finally {
      greeted.complete(true);
    }
    connection.close();
    return Optional.empty();
  }

  public long pid() {
    return hello.path("pid").asLong();
  }

  public String version() {
    return hello.path("version").asText();
  }

  /** Throws {@link ConfigException} unless the host is of this release. */
  public ControlClient requireSameVersion() {
    if (hello.path("protocol").asInt() != ControlFrame.PROTOCOL
        || !version().equals(Aegis.version())) {
      close();
      throw new ConfigException(
          "process %d runs Aegis %s, and this is %s. End it; if it is the daemon: aegis daemon stop"
              .formatted(pid(), version(), Aegis.version()));
    }
    return this;
  }

  public boolean answers(String request) {
    return hello.path("requests").valueStream().anyMatch(name -> name.asText().equals(request));
  }

  public ControlConnection connection() {
    return connection;
  }

  public static ObjectNode request(String name) {
    return ControlFrame.object().put("request", name);
  }

  /** Sends the request, and returns its result. Throws {@link ConfigException} if it fails. */
  public JsonNode call(ObjectNode request, Listener listener) throws IOException {
    send(request);
    return await(listener);
  }

  public void send(ObjectNode request) {
    try {
      connection.send(ControlFrame.of(ControlFrame.Type.REQUEST, request));
    } catch (IOException e) {
      throw lost(e);
    }
  }

  /**
   * Returns the result of the request that was sent. Only the listener's failures are IOExceptions.
   */
  public JsonNode await(Listener listener) throws IOException {
    while (true) {
      ControlFrame frame;
      try {
        frame = connection.receive();
      } catch (IOException e) {
        throw lost(e);
      }
      if (frame.type() == ControlFrame.Type.RESULT) {
        return frame.json();
      }
      if (frame.type() == ControlFrame.Type.ERROR) {
        throw new ConfigException(frame.json().path("message").asText());
      }
      listener.received(frame);
    }
  }

  private ConfigException lost(IOException cause) {
    return new ConfigException(
        "Aegis's process %d has ended, and its sandboxes with it. Their files are kept; try again"
            .formatted(pid()),
        cause);
  }

  @Override
  public void close() {
    connection.close();
  }
}
