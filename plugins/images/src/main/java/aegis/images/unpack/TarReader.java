package aegis.images.unpack;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.images.format.ImageException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a hostile tar archive in bounded memory. Whatever is wrong with the archive is thrown as an
 * {@link ImageException}, so that a caller can tell it from a failure to write.
 */
public final class TarReader {
  /** The library keeps each extended header in memory. */
  private static final int MAX_HEADER_BYTES = 1 << 20;

  private static final int MAX_TRAILING_BYTES = 16 << 20;

  private final String subject;
  private final CountedInput in;
  private final TarArchiveInputStream tar;
  private final byte[] buffer = new byte[Compression.BUFFER_BYTES];

  /** {@code subject} names the archive in messages. */
  public TarReader(InputStream stream, String subject) {
    this.subject = subject;
    in = new CountedInput(new BufferedInputStream(stream, Compression.BUFFER_BYTES));
    tar = new TarArchiveInputStream(in, UTF_8.name());
  }

  /** Returns the next entry, or null at the end. The last one's content must have been copied. */
  public @Nullable TarArchiveEntry next() throws ImageException {
    long start = in.count;
    in.limit = start + MAX_HEADER_BYTES;
    try {
      TarArchiveEntry entry = tar.getNextEntry();
      if (entry != null && !entry.isCheckSumOK()) {
        throw new IOException("a header has a wrong checksum");
      }
      return entry;
    } catch (IOException | RuntimeException | StackOverflowError e) {
      throw damaged(e);
    } finally {
      in.limit = Long.MAX_VALUE;
    }
  }

  /** Returns how many bytes of the archive have been read. */
  public long position() {
    return in.count;
  }

  /** Copies the content of the current entry. */
  public void copyTo(OutputStream out) throws IOException {
    for (int count = read(tar); count >= 0; count = read(tar)) {
      out.write(buffer, 0, count);
    }
  }

  /** Reads the padding after the last entry, which counts toward the archive's digest. */
  void finish() throws ImageException {
    in.limit = in.count + MAX_TRAILING_BYTES;
    int count;
    do {
      count = read(in);
    } while (count >= 0);
  }

  private int read(InputStream from) throws ImageException {
    try {
      return from.read(buffer);
    } catch (IOException | RuntimeException e) {
      throw damaged(e);
    }
  }

  private ImageException damaged(Throwable cause) {
    return new ImageException(
        "%s is cut off, damaged, or not a tar archive (%s). Fetch or save it again"
            .formatted(subject, ImageException.quote(String.valueOf(cause.getMessage()))),
        cause);
  }

  private static final class CountedInput extends ProxyInputStream {
    long count;
    long limit = Long.MAX_VALUE;

    CountedInput(InputStream in) {
      super(in);
    }

    @Override
    protected void afterRead(int bytes) throws IOException {
      count += Math.max(bytes, 0);
      if (count > limit) {
        throw new IOException("a header or the padding is too long");
      }
    }

    @Override
    public long skip(long bytes) throws IOException {
      return Math.max(0, read(new byte[(int) Math.min(bytes, Compression.BUFFER_BYTES)]));
    }

    @Override
    public boolean markSupported() {
      return false;
    }
  }
}
