package aegis.vm;

import aegis.init.Carrier;
import aegis.init.Guard;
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
final class Machine implements Carrier {
  /** Starts a monitor, by a boot or from a snapshot. */
  interface Start {
    Guard monitor() throws IOException, RungException;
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

  private final Guard monitor;
  private final Guard files;
  private final Link channel;

  private Machine(Guard monitor, Guard files, Link channel) {
    this.monitor = monitor;
    this.files = files;
    this.channel = channel;
  }

  static Machine start(SandboxSpec spec, Site site, RungContext context, Start start)
      throws IOException, RungException {
    Guard files = FileServer.start(spec, site, context);
    ServerSocketChannel listener = site.listen(Site.CHANNEL);
    Guard monitor;
    try {
      monitor = start.monitor();
    } catch (IOException e) {
      throw new Dormant(String.valueOf(e.getMessage()), "", e);
    }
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
      Link channel = site.accept(listener);
      channel.out().write(PING);
      if (channel.in().read() != PING) {
        throw new EOFException();
      }
      return new Machine(monitor, files, channel);
    } catch (IOException e) {
      boolean late = awake.isDone();
      monitor.awaitDeath();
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
    return channel.in();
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
}
