package aegis.rung.kubernetes.files;

import aegis.api.Limit;
import aegis.api.Limits;
import java.io.IOException;

/** Counts what goes one way between the host and a pod. */
final class TransferBudget {
  /** The host keeps every path and target in memory. */
  private static final long MAX_NAME_CHARACTERS = 16 << 20;

  private final long maxBytes;
  private long bytes;
  private long nameCharacters;
  private int files;

  TransferBudget(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  void addFile(FileEntry entry) throws IOException {
    nameCharacters += entry.path().toString().length() + entry.target().length();
    if (++files > Upload.MAX_FILES || nameCharacters > MAX_NAME_CHARACTERS) {
      throw new IOException(
          "there are more than "
              + Upload.MAX_FILES
              + " files, or over 16 MiB of names. Grant fewer");
    }
  }

  void addBytes(long count) throws IOException {
    bytes += count;
    if (bytes > maxBytes) {
      throw new IOException(
          "the files hold more than %s. Use fewer, or raise the option \"max-transfer\""
              .formatted(Limits.unset().withMemory(maxBytes).describe(Limit.MEMORY)));
    }
  }
}
