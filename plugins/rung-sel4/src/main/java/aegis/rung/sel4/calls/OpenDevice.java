package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;

/**
 * An open device that {@link aegis.rung.sel4.files.FileTree} emulates. No host device is opened.
 */
final class OpenDevice extends OpenFile {
  OpenDevice(FileNode node, int flags) {
    super(node, flags);
  }

  @Override
  byte[] read(int maxBytes) {
    return switch (node().name()) {
      case "null" -> new byte[0];
      case "random", "urandom" -> Entropy.bytes(maxBytes);
      default -> new byte[maxBytes];
    };
  }

  @Override
  void write(byte[] bytes) throws ErrnoException {
    ErrnoException.require(!node().name().equals("full"), ErrnoException.ENOSPC);
  }

  @Override
  long seek(long offset, int whence) {
    return 0;
  }
}
