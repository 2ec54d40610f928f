package aegis.vm;

import aegis.init.GuardProcess;
import aegis.init.InitProtocol;
import aegis.init.InitTransport;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A running guest whose init is waiting for its setup, together with the guest's file server. */
final class VirtualMachine implements InitTransport {
  /**
   * What a monitor connects to, which must exist before it starts: the file server, and the
   * listening socket for the init's channel.
   */
  record Endpoints(VmResources resources, GuardProcess fileServer, ServerSocketChannel listener) {
    static Endpoints open(VmResources resources, SandboxSpec spec, RungContext context)
        throws IOException, RungException {
      return new Endpoints(
          resources,
          FileServer.start(spec, resources, context),
          resources.listen(VmResources.CHANNEL));
    }
  }

  /** The guest failed to start, for a reason other than the tool's spec. */
  static final class GuestStartException extends RungException {
    private static final long serialVersionUID = 1L;

    GuestStartException(String reason, String fix, Throwable cause) {
      super(reason, fix, cause);
    }
  }

  private static final Duration START_TIMEOUT = Duration.ofSeconds(90);

  /** Any byte but {@link InitProtocol#GO} will do. */
  private static final int PING = '?';

  private final GuardProcess monitor;
  private final GuardProcess fileServer;
  private final SocketStreams channel;
  private final VmResources resources;
  private final Vmm vmm;
  private final InputStream in = new ChannelInput();

  private VirtualMachine(
      GuardProcess monitor, Vmm vmm, Endpoints endpoints, SocketStreams channel) {
    this.monitor = monitor;
    this.vmm = vmm;
    this.resources = endpoints.resources();
    this.fileServer = endpoints.fileServer();
    this.channel = channel;
  }

  /** Waits until the monitor has connected to the endpoints and its guest answers a ping. */
  static VirtualMachine await(
      Endpoints endpoints, GuardProcess monitor, Vmm vmm, RungContext context)
      throws RungException {
    GuardProcess fileServer = endpoints.fileServer();
    // Without its file server, a guest would block forever.
    fileServer.onDeath(
        () -> {
          if (!fileServer.wasKilled()) {
            monitor.kill();
          }
        });
    long seconds = context.patience(START_TIMEOUT).toSeconds();
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    CompletableFuture<Void> watchdog =
        started
            .completeOnTimeout(false, seconds, TimeUnit.SECONDS)
            .thenAccept(
                ok -> {
                  if (!ok) {
                    monitor.kill();
                  }
                });
    try {
      SocketStreams channel = endpoints.resources().accept(endpoints.listener());
      channel.out().write(PING);
      if (channel.in().read() != PING) {
        throw new EOFException();
      }
      return new VirtualMachine(monitor, vmm, endpoints, channel);
    } catch (IOException e) {
      boolean timedOut = started.isDone();
      endpoints.resources().checkMonitorExit(vmm);
      if (!fileServer.isAlive() && fileServer.status() != 0) {
        throw new RungException(fileServer.complaint(), "", e);
      }
      throw timedOut
          ? new GuestStartException(
              "the guest did not start within " + seconds + " s (" + monitor.complaint() + ")",
              "On a slow machine, set AEGIS_PATIENCE=10",
              e)
          : new GuestStartException("the guest did not start: " + monitor.complaint(), "", e);
    } finally {
      watchdog.cancel(false);
      started.complete(true);
    }
  }

  /** Tells the init to continue past the snapshot point and read its setup. */
  void go() throws IOException {
    channel.out().write(InitProtocol.GO);
  }

  @Override
  public InputStream in() {
    return in;
  }

  @Override
  public OutputStream out() {
    return channel.out();
  }

  @Override
  public void kill() {
    fileServer.kill();
    monitor.kill();
  }

  @Override
  public void awaitDeath() throws RungException {
    kill();
    fileServer.awaitDeath();
    monitor.awaitDeath();
  }

  /**
   * Stops the file server. The guest may still deliver output, but it can no longer change a file.
   */
  @Override
  public void toolEnded() throws RungException {
    fileServer.awaitDeath();
  }

  @Override
  public boolean ranOutOfMemory() {
    return monitor.ranOutOfMemory() || fileServer.ranOutOfMemory();
  }

  @Override
  public String complaint() {
    return fileServer.status() == 1 ? fileServer.complaint() : monitor.complaint();
  }

  /** The channel's input. It fails with the cause if it ends for a known fault of the monitor. */
  private final class ChannelInput extends InputStream {
    @Override
    public int read() throws IOException {
      return checked(channel.in().read());
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return checked(channel.in().read(bytes, offset, length));
    }

    @Override
    public int available() throws IOException {
      return channel.in().available();
    }

    @Override
    public void close() throws IOException {
      channel.in().close();
    }

    private int checked(int result) throws IOException {
      if (result < 0 && !monitor.wasKilled()) {
        try {
          resources.checkMonitorExit(vmm);
        } catch (RungException e) {
          // The reader of the channel puts "the sandbox sent" before this.
          throw new IOException("no exit status: " + e.reason() + ". " + e.fix(), e);
        }
      }
      return result;
    }
  }
}
