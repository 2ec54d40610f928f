package aegis.host.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Optional;

/**
 * The end of one file of the log.
 *
 * @param last its last whole line, if that is a valid record
 * @param torn what follows its last line end: a record that a crash cut short
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared or shared.
record LogTail(Optional<ChainLink> last, byte[] torn) {
  private static final int INITIAL_READ_BYTES = 4096;

  static LogTail of(Path path, MessageDigest digest) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      long size = file.length();
      for (long length = INITIAL_READ_BYTES; ; length *= 8) {
        byte[] bytes = new byte[Math.toIntExact(Math.min(length, size))];
        file.seek(size - bytes.length);
        file.readFully(bytes);
        String text = new String(bytes, ISO_8859_1);
        int end = text.lastIndexOf('\n');
        int start = text.lastIndexOf('\n', end - 1) + 1;
        if (start > 0 || bytes.length == size) {
          byte[] line = Arrays.copyOfRange(bytes, start, Math.max(start, end));
          return new LogTail(
              ChainLink.parse(line, digest).map(ChainLink.Line::link),
              Arrays.copyOfRange(bytes, end + 1, bytes.length));
        }
      }
    }
  }
}
