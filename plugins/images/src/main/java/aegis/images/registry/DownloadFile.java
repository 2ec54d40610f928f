package aegis.images.registry;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.commons.io.output.ProxyOutputStream;

/**
 * Writes a download, and reports its progress. A failure to write is unchecked, so that it is not
 * taken for the network's and retried.
 */
final class DownloadFile extends ProxyOutputStream {
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(2);

  private final long size;
  private final Consumer<String> progress;
  private long written;
  private long lastReport = System.nanoTime();

  DownloadFile(Path file, long size, Consumer<String> progress) {
    super(open(file));
    this.size = size;
    this.progress = progress;
  }

  private static OutputStream open(Path file) {
    try {
      return new BufferedOutputStream(Files.newOutputStream(file), 1 << 16);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected void afterWrite(int count) {
    written += count;
    if (System.nanoTime() - lastReport > REPORT_INTERVAL.toNanos()) {
      lastReport = System.nanoTime();
      progress.accept("downloaded %dMiB of %dMiB".formatted(written >> 20, size >> 20));
    }
  }

  @Override
  protected void handleIOException(IOException e) {
    throw new UncheckedIOException(e);
  }
}
