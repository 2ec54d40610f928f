package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.Content;
import aegis.rung.sel4.files.Errno;
import aegis.rung.sel4.files.Node;
import java.io.IOException;

/** An open regular file. */
final class OpenData extends OpenFile {
  private final Content content;
  private long position;

  OpenData(Node node, int flags) throws IOException {
    super(node, flags);
    content = node.content();
    content.open();
  }

  @Override
  byte[] read(int room) throws IOException {
    byte[] bytes = content.read(position, room);
    position += bytes.length;
    return bytes;
  }

  @Override
  void write(byte[] bytes) throws IOException {
    long at = has(O_APPEND) ? content.size() : position;
    writeAt(at, bytes);
    position = at + bytes.length;
  }

  void writeAt(long at, byte[] bytes) throws IOException {
    content.write(at, bytes, has(O_APPEND));
    node().touch();
  }

  @Override
  long seek(long offset, int whence) throws Errno {
    long[] bases = {0, position, content.size()};
    Errno.require(
        whence >= 0 && whence < bases.length && bases[whence] + offset >= 0, Errno.EINVAL);
    position = bases[whence] + offset;
    return position;
  }

  @Override
  void close() throws IOException {
    content.close();
  }
}
