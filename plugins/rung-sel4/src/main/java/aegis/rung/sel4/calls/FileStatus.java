package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;

/** Encodes a node's attributes as {@code struct stat}. */
final class FileStatus {
  /** Must match TOOL_ID in supervisor.h. */
  private static final int TOOL_ID = 1000;

  private static final int NOBODY = 65534;
  private static final int STAT_BYTES = 128;

  /**
   * Large, because C libraries size their buffers by it and each call is a round trip to the host.
   */
  private static final int BLOCK_SIZE = 1 << 16;

  private FileStatus() {}

  /**
   * The link count is 1 even for a folder. That tells {@code find} not to infer the number of
   * subfolders from it.
   */
  static SyscallReply of(FileNode node) {
    int owner = node.isOwnedByTool() ? TOOL_ID : NOBODY;
    ByteBuffer stat = ByteBuffer.allocate(STAT_BYTES);
    stat.order(ByteOrder.LITTLE_ENDIAN).putLong(1).putLong(node.inode());
    stat.putInt(node.mode()).putInt(1).putInt(owner).putInt(owner).putLong(0).putLong(0);
    stat.putLong(node.size()).putLong(BLOCK_SIZE).putLong((node.size() + 511) / 512);
    Instant modified = node.modified();
    for (int time = 0; time < 3; time++) {
      stat.putLong(modified.getEpochSecond()).putLong(modified.getNano());
    }
    return new SyscallReply(0, stat.array());
  }

  /**
   * Allows only a chown that leaves the owner unchanged. Programs such as cp and sed make those.
   */
  static void requireSameOwner(FileNode node, int user, int group) throws ErrnoException {
    ErrnoException.require(
        node.isOwnedByTool()
            && (user == -1 || user == TOOL_ID)
            && (group == -1 || group == TOOL_ID),
        ErrnoException.EPERM);
  }
}
