package aegis.cli.relay;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Copies a tool's stdout and stderr to their targets, each on its own thread. */
final class OutputForwarder {
  private static final int CHUNK_BYTES = 8 << 10;

  /** For a busy stream. Each write to the daemon's client waits for its answer. */
  private static final int LARGE_CHUNK_BYTES = 256 << 10;

  private final OutputStream stdout;
  private final OutputStream stderr;
  private final CountDownLatch unfinished = new CountDownLatch(2);
  private volatile @Nullable String error;

  OutputForwarder(OutputStream stdout, OutputStream stderr) {
    this.stdout = stdout;
    this.stderr = stderr;
  }

  void start(InputStream toolStdout, InputStream toolStderr) {
    DaemonThreads.start("stdout", () -> copy("stdout", toolStdout, stdout));
    DaemonThreads.start("stderr", () -> copy("stderr", toolStderr, stderr));
  }

  /** Waits until both streams are copied, or until {@link #abandon} is called. */
  void await() throws InterruptedException {
    unfinished.await();
  }

  /** Waits at most this long, and returns false if some output is still not written. */
  boolean await(Duration timeout) throws InterruptedException {
    return unfinished.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Ends the waiting, so that a stalled reader cannot keep this process from exiting. */
  void abandon() {
    unfinished.countDown();
    unfinished.countDown();
  }

  /** Returns why some output was lost, if any was. */
  Optional<String> error() {
    return Optional.ofNullable(error);
  }

  /** If a write fails, the source is closed, which gives a running tool a broken pipe. */
  private void copy(String name, InputStream source, OutputStream target) {
    byte[] chunk = new byte[CHUNK_BYTES];
    try (source) {
      for (int count; (count = source.read(chunk)) >= 0; ) {
        target.write(chunk, 0, count);
        if (count == CHUNK_BYTES && chunk.length == CHUNK_BYTES) {
          chunk = new byte[LARGE_CHUNK_BYTES];
        }
      }
    } catch (IOException e) {
      StandardOutput.describeFailure(name, e).ifPresent(message -> error = message);
    } catch (OutOfMemoryError e) {
      error = "the tool's " + name + " does not fit in memory. Lower its output limit";
    } finally {
      unfinished.countDown();
    }
  }
}
