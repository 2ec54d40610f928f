package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;

/** One of the devices that {@link aegis.rung.sel4.files.FileTree} makes up. None is the host's. */
final class OpenDevice extends OpenFile {
  OpenDevice(FileNode node, int flags) {
    super(node, flags);
  }

  @Override
  byte[] read(int room) {
    return switch (node().name()) {
      case "null" -> new byte[0];
      case "random", "urandom" -> Entropy.bytes(room);
      default -> new byte[room];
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
