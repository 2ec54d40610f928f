package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limits;
import aegis.init.GuardProcess;
import aegis.init.HelperJail;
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
 * What one machine has on the host: a cgroup, its helpers, and a folder where their sockets meet.
 */
public final class VmResources {
  /** Where a monitor finds the folder. */
  public static final String SOCKETS = "/sockets";

  /** As enum link in machine.c. Firecracker puts a guest's port after a name in just this way. */
  public static final String LINK = "link";

  public static final String CHANNEL = LINK + "_1";
  public static final String FILES = LINK + "_2";

  /** A socket's path may have 107 bytes. */
  private static final int MOST_PATH = 100;

  private static final long POLL_NANOS = 300_000;

  private final GuestSize shape;
  private final RungContext context;
  private final SandboxResources holdings;
  private final Cgroup cgroup;
  private final Path scratch;
  private final List<ServerSocketChannel> listeners = new CopyOnWriteArrayList<>();
  private volatile @Nullable GuardProcess startedMonitor;

  VmResources(GuestSize shape, Limits limits, RungContext context, SandboxResources holdings)
      throws IOException {
    this.shape = shape;
    this.context = context;
    this.holdings = holdings;
    scratch = holdings.hold(ScratchFolder.in(context.cache())).path();
    cgroup = holdings.cgroup(shape.outside(limits));
    openToAll(Files.createDirectory(sockets()));
  }

  /** A jailer runs the monitor as another user. The folder above keeps everyone else out. */
  private static void openToAll(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
  }

  public GuestSize shape() {
    return shape;
  }

  /** Returns a private folder that lasts as long as the machine. */
  public Path scratch() {
    return scratch;
  }

  public Path sockets() {
    return scratch.resolve("sockets");
  }

  /** Starts a monitor that can reach the sockets. Whoever waits for it to connect ends with it. */
  public GuardProcess start(HelperJail jail, List<String> command)
      throws IOException, RungException {
    GuardProcess monitor = guard(jail.share(SOCKETS, sockets()).run(command, cgroup));
    monitor.onDeath(() -> listeners.forEach(SocketStreams::closeQuietly));
    startedMonitor = monitor;
    return monitor;
  }

  /** Ends the monitor, if one was started, and throws if its exit status names a known fault. */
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
    GuardProcess server = guard(helper.listenIn(sockets(), FILES));
    while (!Files.exists(sockets().resolve(FILES))) {
      pause(server);
    }
    return server;
  }

  private GuardProcess guard(InitSetup setup) throws IOException, RungException {
    return holdings.hold(GuardProcess.over(setup, context));
  }

  private static void pause(GuardProcess helper) throws IOException {
    if (!helper.isAlive()) {
      throw new IOException(helper.complaint());
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted while starting a machine");
    }
    LockSupport.parkNanos(POLL_NANOS);
  }

  /** Listens for a monitor that is yet to start. */
  public ServerSocketChannel listen(String name) throws IOException {
    ServerSocketChannel listener =
        holdings.hold(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    listeners.add(listener);
    at(name, listener::bind);
    openToAll(sockets().resolve(name));
    return listener;
  }

  /** Takes the one connection that a listener is for. */
  public SocketStreams accept(ServerSocketChannel listener) throws IOException {
    try (listener) {
      return holdings.hold(new SocketStreams(listener.accept()));
    }
  }

  /** Connects to a monitor, which must not have run a tool yet: it could have planted a link. */
  public SocketStreams connect(String name, GuardProcess monitor) throws IOException {
    while (true) {
      try {
        return holdings.hold(new SocketStreams(at(name, SocketChannel::open)));
      } catch (SocketException notListeningYet) {
        pause(monitor);
      }
    }
  }

  private interface AddressUse<T> {
    T apply(SocketAddress address) throws IOException;
  }

  /** A deep state folder is reached by a link in /tmp, which lasts for one system call. */
  private <T> T at(String name, AddressUse<T> use) throws IOException {
    Path path = sockets().resolve(name);
    if (path.toString().getBytes(UTF_8).length <= MOST_PATH) {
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
