package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limits;
import aegis.init.GuardProcess;
import aegis.init.HelperJail;
import aegis.init.InitProtocol;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.SandboxResources;
import aegis.linux.Cgroup;
import aegis.linux.ScratchFolder;
import aegis.linux.StaleResources;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One machine's resources on the host: a cgroup, its helper processes, and a folder for their
 * sockets.
 */
public final class VmResources {
  /** The path of the socket folder inside a monitor's jail. */
  public static final String SOCKETS = "/sockets";

  /** The prefix of the socket names. Firecracker appends "_" and the guest's port number to it. */
  public static final String LINK = "link";

  public static final String CHANNEL = LINK + "_" + InitProtocol.CHANNEL_PORT;
  public static final String FILES = LINK + "_" + InitProtocol.FILES_PORT;

  /** Linux allows 107 bytes in a socket's path. */
  private static final int MAX_SOCKET_PATH_BYTES = 100;

  private static final long POLL_NANOS = 300_000;

  private final GuestSize size;
  private final RungContext context;
  private final SandboxResources sandboxResources;
  private final Cgroup cgroup;
  private final Path scratch;
  private final List<ServerSocketChannel> listeners = new CopyOnWriteArrayList<>();
  private volatile @Nullable GuardProcess startedMonitor;

  VmResources(GuestSize size, Limits limits, RungContext context, SandboxResources sandboxResources)
      throws IOException {
    this.size = size;
    this.context = context;
    this.sandboxResources = sandboxResources;
    scratch = sandboxResources.hold(ScratchFolder.in(context.cache())).path();
    cgroup = sandboxResources.cgroup(size.hostLimits(limits));
    openToAll(Files.createDirectory(sockets()));
  }

  /**
   * Needed because a jailer runs the monitor as another user. The private parent folder keeps other
   * users out.
   */
  private static void openToAll(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
  }

  public GuestSize size() {
    return size;
  }

  /** Returns a private folder that lasts as long as the machine. */
  public Path scratch() {
    return scratch;
  }

  public Path sockets() {
    return scratch.resolve("sockets");
  }

  /**
   * Starts a monitor with access to the sockets. When it dies the listeners are closed, so that no
   * {@link #accept} blocks forever.
   */
  public GuardProcess start(HelperJail jail, List<String> command)
      throws IOException, RungException {
    GuardProcess monitor = startGuarded(jail.share(SOCKETS, sockets()).run(command, cgroup));
    monitor.onDeath(() -> listeners.forEach(SocketStreams::closeQuietly));
    startedMonitor = monitor;
    return monitor;
  }

  /**
   * Kills the monitor, if one was started, and throws if its exit status indicates a known fault.
   */
  void checkMonitorExit(Vmm vmm) throws RungException {
    GuardProcess monitor = startedMonitor;
    if (monitor != null) {
      monitor.awaitDeath();
      RungException fault = vmm.explainExit(monitor).orElse(null);
      if (fault != null) {
        throw fault;
      }
    }
  }

  /** Starts the file server, and returns once a monitor can connect to it. */
  GuardProcess startListening(InitSetup helper) throws IOException, RungException {
    LimitEnforcement.join(cgroup, helper);
    GuardProcess server = startGuarded(helper.listenIn(sockets(), FILES));
    while (!Files.exists(sockets().resolve(FILES))) {
      sleepBeforeRetry(server);
    }
    return server;
  }

  private GuardProcess startGuarded(InitSetup setup) throws IOException, RungException {
    return sandboxResources.hold(GuardProcess.over(setup, context));
  }

  private static void sleepBeforeRetry(GuardProcess helper) throws IOException {
    if (!helper.isAlive()) {
      throw new IOException(helper.complaint());
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted while starting a machine");
    }
    LockSupport.parkNanos(POLL_NANOS);
  }

  /** Opens a listening socket for a monitor that has not started yet. */
  public ServerSocketChannel listen(String name) throws IOException {
    ServerSocketChannel listener =
        sandboxResources.hold(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    listeners.add(listener);
    withAddress(name, listener::bind);
    openToAll(sockets().resolve(name));
    return listener;
  }

  /** Accepts one connection, and closes the listener. */
  public SocketStreams accept(ServerSocketChannel listener) throws IOException {
    try (listener) {
      return sandboxResources.hold(new SocketStreams(listener.accept()));
    }
  }

  /**
   * Connects to a monitor's socket. The monitor must not have run a tool yet, because a compromised
   * one could replace the socket with a symbolic link.
   */
  public SocketStreams connect(String name, GuardProcess monitor) throws IOException {
    while (true) {
      try {
        return sandboxResources.hold(new SocketStreams(withAddress(name, SocketChannel::open)));
      } catch (SocketException notListeningYet) {
        sleepBeforeRetry(monitor);
      }
    }
  }

  private interface AddressUse<T> {
    T apply(SocketAddress address) throws IOException;
  }

  /**
   * Passes a socket's address to {@code use}. A path that is too long goes through a link in /tmp,
   * which exists only for that call.
   */
  private <T> T withAddress(String name, AddressUse<T> use) throws IOException {
    Path path = sockets().resolve(name);
    if (path.toString().getBytes(UTF_8).length <= MAX_SOCKET_PATH_BYTES) {
      return use.apply(UnixDomainSocketAddress.of(path));
    }
    Path link = Files.createSymbolicLink(Path.of("/tmp", StaleResources.newName()), sockets());
    try {
      return use.apply(UnixDomainSocketAddress.of(link.resolve(name)));
    } finally {
      Files.delete(link);
    }
  }
}
