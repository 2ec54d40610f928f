package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An open folder. A listing resumes after the last name returned, so removing entries while listing
 * skips none.
 */
final class OpenFolder extends OpenFile {
  private static final int DIRENT_HEADER = 19;
  private static final int MAX_LISTING_BYTES = 1 << 16;

  private long position;
  private String last = "";

  OpenFolder(FileNode node, int flags) {
    super(node, flags);
  }

  @Override
  byte[] read(int maxBytes) throws ErrnoException {
    throw new ErrnoException(ErrnoException.EISDIR);
  }

  /** Returns the next {@code struct linux_dirent64} entries, as many as fit. */
  byte[] list(int maxBytes) throws IOException {
    ByteBuffer out = ByteBuffer.allocate(Math.min(maxBytes, MAX_LISTING_BYTES));
    out.order(ByteOrder.LITTLE_ENDIAN);
    for (Map.Entry<String, FileNode> entry = next(); entry != null; entry = next()) {
      byte[] name = entry.getKey().getBytes(UTF_8);
      int start = out.position();
      int size = (DIRENT_HEADER + name.length + 1 + 7) & -8;
      if (size > out.remaining()) {
        ErrnoException.require(start > 0, ErrnoException.EINVAL);
        break;
      }
      advance(entry);
      out.putLong(entry.getValue().inode()).putLong(position).putShort((short) size);
      out.put((byte) (entry.getValue().mode() >> 12)).put(name).position(start + size);
    }
    return Arrays.copyOf(out.array(), out.position());
  }

  private Map.@Nullable Entry<String, FileNode> next() throws IOException {
    if (position < 2) {
      return position == 0 ? Map.entry(".", node()) : Map.entry("..", node().parent());
    }
    return node().children().higherEntry(last);
  }

  private void advance(Map.Entry<String, FileNode> entry) {
    last = position++ < 2 ? "" : entry.getKey();
  }

  @Override
  long seek(long offset, int whence) throws IOException {
    if (whence == 1 && offset == 0) {
      return position;
    }
    ErrnoException.require(whence == 0 && offset >= 0, ErrnoException.EINVAL);
    position = 0;
    last = "";
    for (Map.Entry<String, FileNode> entry = next();
        entry != null && position < offset;
        entry = next()) {
      advance(entry);
    }
    return offset;
  }
}
