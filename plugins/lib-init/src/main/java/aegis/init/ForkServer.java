package aegis.init;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * The host's end of {@code fork_server.c}. Java cannot receive a descriptor, so the server holds
 * the pipes of its next guard, and the host opens them through /proc.
 */
final class ForkServer {
  static final Duration LIFETIME = Duration.ofSeconds(InitProtocol.FORK_SERVER_SECONDS);

  private static final Duration OFFER_TIMEOUT = Duration.ofSeconds(1);
  private static final long POLL_NANOS = 100_000;
  private static final byte[] FORK = new Frame(FrameType.FORK, 0, new byte[0]).encoded();

  private final Process process;
  private final long started = System.nanoTime();
  private final RungContext context;

  /** Starts a server for the sandboxes of this setup, and does not wait for it. */
  ForkServer(InitSetup setup, RungContext context) throws IOException, RungException {
    this.context = context;
    ProcessBuilder builder =
        GuardProcess.builder(context).redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().clear();
    process = builder.start();
    try {
      send(setup.copy().add(Step.FORK_SERVER).frame().encoded());
    } catch (IOException e) {
      stop();
      throw e;
    }
  }

  /** Returns a guard that waits for the steps of its cgroup. After a failure, stop the server. */
  synchronized ForkedGuard fork() throws IOException {
    awaitOffer();
    ForkedGuard guard = new ForkedGuard(Path.of("/proc/" + process.pid() + "/fd"), context);
    try {
      // The pid was certainly the server's only if the server is still alive after the opens.
      if (!process.toHandle().isAlive()) {
        throw new IOException("the fork server has ended");
      }
      send(FORK);
      return guard;
    } catch (IOException e) {
      guard.closePipes();
      throw e;
    }
  }

  private void awaitOffer() throws IOException {
    InputStream in = process.getInputStream();
    long deadline = System.nanoTime() + context.patience(OFFER_TIMEOUT).toNanos();
    while (in.available() == 0 && process.isAlive() && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    if (in.available() == 0) {
      throw new IOException("the fork server does not answer");
    }
    Frame offer = Frame.read(in).orElseThrow(() -> new IOException("the fork server has ended"));
    if (offer.type() == FrameType.ERROR) {
      throw new IOException(offer.error().reason());
    }
    if (offer.type() != FrameType.READY || offer.number() != process.pid()) {
      throw new IOException("the fork server is not in /proc under its pid");
    }
  }

  private void send(byte[] frame) throws IOException {
    OutputStream out = process.getOutputStream();
    out.write(frame);
    out.flush();
  }

  /** Tells whether the server is still within its time. */
  boolean isCurrent() {
    return System.nanoTime() - started < LIFETIME.toNanos();
  }

  /** Ends the requests, without waiting. The server exits after its last sandbox. */
  void stop() {
    try {
      process.getOutputStream().close();
    } catch (IOException gone) {
      // It has stopped by itself.
    }
  }
}
