package aegis.vm;

import aegis.init.GuardProcess;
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

/** A running guest whose init waits for its setup, and the server of its files. */
final class VirtualMachine implements InitTransport {
  /** What must be there before a monitor starts: the server of files, and the channel's socket. */
  record Berth(VmResources site, GuardProcess files, ServerSocketChannel listener) {
    static Berth at(VmResources site, SandboxSpec spec, RungContext context)
        throws IOException, RungException {
      return new Berth(
          site, FileServer.start(spec, site, context), site.listen(VmResources.CHANNEL));
    }
  }

  /** The guest did not come up, through no fault of the tool's spec. */
  static final class Dormant extends RungException {
    private static final long serialVersionUID = 1L;

    Dormant(String reason, String fix, Throwable cause) {
      super(reason, fix, cause);
    }
  }

  private static final Duration TO_WAKE = Duration.ofSeconds(90);

  // As await_host() in machine.c.
  private static final int PING = '?';
  private static final int GO = 'g';

  private final GuardProcess monitor;
  private final GuardProcess files;
  private final SocketStreams channel;
  private final VmResources site;
  private final Vmm vmm;
  private final InputStream in = new ChannelInput();

  private VirtualMachine(GuardProcess monitor, Vmm vmm, Berth berth, SocketStreams channel) {
    this.monitor = monitor;
    this.vmm = vmm;
    this.site = berth.site();
    this.files = berth.files();
    this.channel = channel;
  }

  /** Waits until the guest of a monitor that was started at this berth answers. */
  static VirtualMachine await(Berth berth, GuardProcess monitor, Vmm vmm, RungContext context)
      throws RungException {
    GuardProcess files = berth.files();
    // A guest would wait for its files for ever.
    files.onDeath(
        () -> {
          if (!files.wasKilled()) {
            monitor.kill();
          }
        });
    long seconds = context.patience(TO_WAKE).toSeconds();
    CompletableFuture<Boolean> awake = new CompletableFuture<>();
    CompletableFuture<Void> watch =
        awake
            .completeOnTimeout(false, seconds, TimeUnit.SECONDS)
            .thenAccept(
                ok -> {
                  if (!ok) {
                    monitor.kill();
                  }
                });
    try {
      SocketStreams channel = berth.site().accept(berth.listener());
      channel.out().write(PING);
      if (channel.in().read() != PING) {
        throw new EOFException();
      }
      return new VirtualMachine(monitor, vmm, berth, channel);
    } catch (IOException e) {
      boolean late = awake.isDone();
      berth.site().checkMonitorExit(vmm);
      if (!files.isAlive() && files.status() != 0) {
        throw new RungException(files.complaint(), "", e);
      }
      throw late
          ? new Dormant(
              "the guest did not start within " + seconds + " s (" + monitor.complaint() + ")",
              "On a slow machine, set AEGIS_PATIENCE=10",
              e)
          : new Dormant("the guest did not start: " + monitor.complaint(), "", e);
    } finally {
      watch.cancel(false);
      awake.complete(true);
    }
  }

  /** Has the init leave the place where a snapshot is taken, and read its setup. */
  void go() throws IOException {
    channel.out().write(GO);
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
    files.kill();
    monitor.kill();
  }

  @Override
  public void awaitDeath() throws RungException {
    kill();
    files.awaitDeath();
    monitor.awaitDeath();
  }

  /** The guest may still have output to deliver, but it will change no file from now on. */
  @Override
  public void toolEnded() throws RungException {
    files.awaitDeath();
  }

  @Override
  public boolean ranOutOfMemory() {
    return monitor.ranOutOfMemory() || files.ranOutOfMemory();
  }

  @Override
  public String complaint() {
    return files.status() == 1 ? files.complaint() : monitor.complaint();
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
          site.checkMonitorExit(vmm);
        } catch (RungException e) {
          // The reader of the channel puts "the sandbox sent" before this.
          throw new IOException("no exit status: " + e.reason() + ". " + e.fix(), e);
        }
      }
      return result;
    }
  }
}
