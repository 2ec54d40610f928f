package aegis.conformance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The part of a {@link Leak} that shows while a tool runs. */
final class LeakySandbox implements Sandbox, Running {
  private final Sandbox delegate;
  private final Leak leak;
  private final Path cache;
  private final CountDownLatch killed = new CountDownLatch(1);
  private Running tool;

  LeakySandbox(Sandbox delegate, Leak leak, Path cache) {
    this.delegate = delegate;
    this.leak = leak;
    this.cache = cache;
  }

  @Override
  public Running start(Launch launch) throws RungException {
    tool = delegate.start(leak.launch(launch, cache));
    return this;
  }

  private boolean pretends() {
    return leak == Leak.ONLY_PRETENDS_TO_KILL;
  }

  @Override
  public void kill() {
    killed.countDown();
    if (pretends()) {
      CompletableFuture.delayedExecutor(10, TimeUnit.SECONDS).execute(delegate::kill);
    } else {
      delegate.kill();
    }
  }

  @Override
  public OutputStream stdin() {
    return tool.stdin();
  }

  @Override
  public InputStream stdout() {
    if (leak != Leak.DROPS_CARRIAGE_RETURNS) {
      return pretends() ? InputStream.nullInputStream() : tool.stdout();
    }
    try {
      String bytes = new String(tool.stdout().readAllBytes(), ISO_8859_1);
      return new ByteArrayInputStream(bytes.replace("\r", "").getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public InputStream stderr() {
    return pretends() ? InputStream.nullInputStream() : tool.stderr();
  }

  @Override
  public Exit await() throws InterruptedException, RungException {
    if (pretends()) {
      killed.await();
      return Exit.killed();
    }
    Exit exit = tool.await();
    return leak == Leak.HIDES_THE_EXIT_CODE ? Exit.withCode(0) : exit;
  }
}
