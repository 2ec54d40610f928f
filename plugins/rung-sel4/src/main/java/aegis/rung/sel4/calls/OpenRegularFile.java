package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileContent;
import aegis.rung.sel4.files.FileNode;
import java.io.IOException;

/** An open regular file. */
final class OpenRegularFile extends OpenFile {
  private final FileContent content;
  private long position;

  OpenRegularFile(FileNode node, int flags) throws IOException {
    super(node, flags);
    content = node.content();
    content.open();
  }

  @Override
  byte[] read(int maxBytes) throws IOException {
    byte[] bytes = content.read(position, maxBytes);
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
  long seek(long offset, int whence) throws ErrnoException {
    long[] bases = {0, position, content.size()};
    ErrnoException.require(
        whence >= 0 && whence < bases.length && bases[whence] + offset >= 0, ErrnoException.EINVAL);
    position = bases[whence] + offset;
    return position;
  }

  @Override
  void close() throws IOException {
    content.close();
  }
}
