package aegis.daemon.control;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A running host's control socket. Whoever reaches it is the operator, so it answers only the user
 * that owns the state, and it lies where no tool can see it.
 */
public final class ControlServer implements AutoCloseable {
  /** Answers one kind of request, or throws {@link ConfigException}. It may send streams first. */
  public interface Handler {
    JsonNode handle(JsonNode request, ControlConnection client)
        throws IOException, InterruptedException;
  }

  /** Serves a connection that begins with a CALL frame. */
  public interface CallHandler {
    void handle(byte[] request, ControlConnection client) throws IOException;
  }

  private static final Executor THREADS = Executors.newCachedThreadPool(ControlServer::newThread);

  private final UserPrincipal owner;
  private final ControlFrame hello;
  private final CallHandler calls;
  private final Path path;
  private final Map<String, Handler> handlers;
  private final ServerSocketChannel listener;
  private final Set<ControlConnection> clients = new HashSet<>();
  private long lastUsed = System.nanoTime();

  /** Starts listening, or throws {@link ConfigException}. */
  public ControlServer(Aegis host, Map<String, Handler> handlers) {
    this(host, handlers, (request, client) -> {});
  }

  /** As the other constructor, for a host that serves calls too. */
  public ControlServer(Aegis host, Map<String, Handler> handlers, CallHandler calls) {
    this.handlers = Map.copyOf(handlers);
    this.calls = calls;
    ObjectNode greeting = ControlFrame.object().put("protocol", ControlFrame.PROTOCOL);
    handlers.keySet().forEach(greeting.putArray("requests")::add);
    greeting.put("version", Aegis.version()).put("pid", ProcessHandle.current().pid());
    hello = ControlFrame.of(ControlFrame.Type.HELLO, greeting);
    Path folder = host.privateFolder();
    path = SocketPaths.of(folder, ProcessHandle.current().pid());
    try {
      owner = Files.getOwner(folder);
      SocketPaths.sweep(folder);
      Files.deleteIfExists(path);
      listener =
          SocketPaths.use(
              path, address -> ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address));
    } catch (IOException e) {
      throw new ConfigException(
          "the control socket "
              + path
              + " cannot be made ("
              + e.getMessage()
              + "). Check the state folder's disk",
          e);
    }
    start(this::accept);
  }

  /** Runs a task on a thread that does not keep the JVM alive. */
  public static Thread start(Runnable task) {
    Thread thread = newThread(task);
    thread.start();
    return thread;
  }

  /** As {@link #start}, but reuses an idle thread. */
  public static void execute(Runnable task) {
    THREADS.execute(task);
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "aegis-control");
    thread.setDaemon(true);
    return thread;
  }

  public Path path() {
    return path;
  }

  private void accept() {
    while (listener.isOpen()) {
      ControlConnection client = null;
      try {
        client = new ControlConnection(listener.accept());
        ControlConnection accepted = client;
        execute(() -> serve(accepted));
      } catch (IOException | OutOfMemoryError closedOrExhausted) {
        Optional.ofNullable(client).ifPresent(ControlConnection::close);
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private void serve(ControlConnection client) {
    try (client) {
      if (!client.belongsTo(owner) || !admit(client)) {
        return;
      }
      client.send(hello);
      ControlFrame request = client.receive();
      if (request.type() == ControlFrame.Type.CALL) {
        calls.handle(request.payload(), client);
      } else {
        client.send(answer(request.json(), client));
      }
    } catch (IOException | InterruptedException clientHasGone) {
      // Each handler has ended what it did for that client.
    } finally {
      release(client);
    }
  }

  private ControlFrame answer(JsonNode request, ControlConnection client)
      throws IOException, InterruptedException {
    String name = request.path("request").asText();
    Handler handler = handlers.get(name);
    String message =
        "process " + ProcessHandle.current().pid() + " does not answer \"" + name + "\"";
    try {
      if (handler != null) {
        return ControlFrame.of(ControlFrame.Type.RESULT, handler.handle(request, client));
      }
    } catch (ConfigException | IllegalArgumentException e) {
      message = e.getMessage();
    } catch (RuntimeException | OutOfMemoryError e) {
      message = "failed unexpectedly: " + e;
    }
    return ControlFrame.of(ControlFrame.Type.ERROR, ControlFrame.object().put("message", message));
  }

  private synchronized boolean admit(ControlConnection client) {
    return listener.isOpen() && clients.add(client);
  }

  private synchronized void release(ControlConnection client) {
    clients.remove(client);
    lastUsed = System.nanoTime();
    notifyAll();
  }

  /**
   * Stops listening if no client has come for this long and the condition holds, and tells whether
   * it did.
   */
  public synchronized boolean closeIfIdle(Duration idle, BooleanSupplier condition) {
    boolean isIdle =
        clients.isEmpty()
            && System.nanoTime() - lastUsed >= idle.toNanos()
            && condition.getAsBoolean();
    if (isIdle) {
      close();
    }
    return isIdle;
  }

  /** Waits at most this long for the requests that are under way. */
  public synchronized void awaitClients(Duration timeout) throws InterruptedException {
    long end = System.nanoTime() + timeout.toNanos();
    while (!clients.isEmpty() && end - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
    }
  }

  /** Stops listening. Requests that are under way go on. */
  @Override
  public synchronized void close() {
    try {
      listener.close();
      Files.deleteIfExists(path);
    } catch (IOException leftBehind) {
      // The next host removes it.
    }
  }
}
