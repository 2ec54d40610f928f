package aegis.images.unpack;

import aegis.images.format.ImageException;

/** Counts what an image unpacks to, and refuses it once that is past a limit. */
public final class UnpackBudget {
  public static final long MAX_BYTES = 64L << 30;
  public static final long MAX_ENTRIES = 2_000_000;

  private final long maxBytes;
  private final long maxEntries;
  private long bytes;
  private long entries;

  public UnpackBudget() {
    this(MAX_BYTES, MAX_ENTRIES);
  }

  UnpackBudget(long maxBytes, long maxEntries) {
    this.maxBytes = maxBytes;
    this.maxEntries = maxEntries;
  }

  void addEntry(long size) throws ImageException {
    if (++entries > maxEntries) {
      throw ImageException.refusing("it has more than " + maxEntries + " files");
    }
    if (size < 0 || size > maxBytes - bytes) {
      throw ImageException.refusing("it unpacks to more than " + (maxBytes >> 30) + "GiB");
    }
    bytes += size;
  }

  public long bytes() {
    return bytes;
  }
}
