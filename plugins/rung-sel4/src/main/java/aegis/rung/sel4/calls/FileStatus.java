package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;

/** A node as struct stat shows it. */
final class FileStatus {
  /** As TOOL_ID in supervisor.h. */
  private static final int TOOL = 1000;

  private static final int NOBODY = 65534;
  private static final int SIZE = 128;

  /** C libraries size their buffers by this, and each call is a trip to the host. */
  private static final int BLOCK = 1 << 16;

  private FileStatus() {}

  /** One link for a folder too, which tells find that the count says nothing of subfolders. */
  static SyscallReply of(FileNode node) {
    int owner = node.isOwn() ? TOOL : NOBODY;
    ByteBuffer stat = ByteBuffer.allocate(SIZE);
    stat.order(ByteOrder.LITTLE_ENDIAN).putLong(1).putLong(node.inode());
    stat.putInt(node.mode()).putInt(1).putInt(owner).putInt(owner).putLong(0).putLong(0);
    stat.putLong(node.size()).putLong(BLOCK).putLong((node.size() + 511) / 512);
    Instant modified = node.modified();
    for (int time = 0; time < 3; time++) {
      stat.putLong(modified.getEpochSecond()).putLong(modified.getNano());
    }
    return new SyscallReply(0, stat.array());
  }

  /** Serves a chown that changes nothing, as cp and sed make. */
  static void keepOwner(FileNode node, int user, int group) throws ErrnoException {
    ErrnoException.require(
        node.isOwn() && (user == -1 || user == TOOL) && (group == -1 || group == TOOL),
        ErrnoException.EPERM);
  }
}
