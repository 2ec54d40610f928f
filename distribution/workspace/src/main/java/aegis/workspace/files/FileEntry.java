package aegis.workspace.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What lstat says of a file. Times are in nanoseconds, and texts are as in {@link RawPath}.
 *
 * @param isWhiteout whether it marks, in an overlay, that the lower file is deleted
 * @param isOpaque whether it is a folder of an overlay that hides the lower one's files
 * @param target where it leads, if it is a link
 */
public record FileEntry(
    String name,
    int mode,
    long size,
    long modified,
    long inode,
    long changed,
    long uid,
    long gid,
    boolean isWhiteout,
    boolean isOpaque,
    String target) {
  public static final int TYPE = 0170000;
  public static final int FOLDER = 0040000;
  public static final int FILE = 0100000;
  public static final int LINK = 0120000;

  static FileEntry parse(byte[] item) {
    ByteBuffer buffer = ByteBuffer.wrap(item).order(ByteOrder.nativeOrder());
    long[] numbers = new long[9];
    buffer.asLongBuffer().get(numbers);
    int start = numbers.length * Long.BYTES;
    String[] texts = new String(item, start, item.length - start, ISO_8859_1).split("\0", 2);
    return new FileEntry(
        texts[0],
        (int) numbers[0],
        numbers[1],
        numbers[2],
        numbers[3],
        numbers[4],
        numbers[5],
        numbers[6],
        numbers[7] != 0,
        numbers[8] != 0,
        texts[1]);
  }

  public boolean isFolder() {
    return (mode & TYPE) == FOLDER;
  }

  public boolean isFile() {
    return (mode & TYPE) == FILE;
  }

  public boolean isLink() {
    return (mode & TYPE) == LINK;
  }

  /** Tells whether it is a device, a pipe or a socket. None of those is ever applied. */
  public boolean isSpecial() {
    return !isFolder() && !isFile() && !isLink();
  }

  /** Returns the nine permission bits, which are all that is ever applied. */
  public int permissions() {
    return mode & 0777;
  }
}
