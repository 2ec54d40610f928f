package aegis.rung.sel4.calls;

import aegis.rung.sel4.calls.LockTable.Lock;
import aegis.rung.sel4.files.ErrnoException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * Implements {@code flock} and the locks of {@code fcntl}. They hold among the tool's own open
 * files, and no lock is taken on the host.
 */
final class LockCalls {
  private static final int F_GETLK = 5;
  private static final int F_SETLKW = 7;
  private static final int F_OFD_GETLK = 36;
  private static final int F_OFD_SETLKW = 38;

  private static final short F_RDLCK = 0;
  private static final short F_WRLCK = 1;
  private static final short F_UNLCK = 2;

  private static final int LOCK_SH = 1;
  private static final int LOCK_EX = 2;
  private static final int LOCK_NB = 4;
  private static final int LOCK_UN = 8;

  private static final int SEEK_SET = 0;
  private static final int SEEK_CUR = 1;
  private static final int SEEK_END = 2;

  // The size of struct flock, and the offsets of its fields.
  private static final int FLOCK_BYTES = 32;
  private static final int TYPE = 0;
  private static final int WHENCE = 2;
  private static final int START = 8;
  private static final int LENGTH = 16;
  private static final int PID = 24;

  /** It must match supervisor.h. It also stands for the process, as the owner of POSIX locks. */
  private static final Integer TOOL_PID = 2;

  // As on Linux, a lock in one of these never conflicts with a lock in the other.
  private final LockTable ranges = new LockTable();
  private final LockTable wholeFiles = new LockTable();

  static boolean isLockCommand(int command) {
    return (command >= F_GETLK && command <= F_SETLKW)
        || (command >= F_OFD_GETLK && command <= F_OFD_SETLKW);
  }

  SyscallReply fcntl(OpenFile file, int command, byte[] argument) throws IOException {
    ErrnoException.require(argument.length == FLOCK_BYTES, ErrnoException.EINVAL);
    ByteBuffer struct = ByteBuffer.wrap(argument).order(ByteOrder.LITTLE_ENDIAN);
    boolean ownedByFile = command >= F_OFD_GETLK;
    short type = struct.getShort(TYPE);
    Lock wanted = parse(struct, file, ownedByFile ? file : TOOL_PID);
    ErrnoException.require(type >= F_RDLCK && type <= F_UNLCK, ErrnoException.EINVAL);
    ErrnoException.require(!ownedByFile || struct.getInt(PID) == 0, ErrnoException.EINVAL);
    if (command == F_GETLK || command == F_OFD_GETLK) {
      ErrnoException.require(type != F_UNLCK, ErrnoException.EINVAL);
      describe(ranges.conflict(wanted), struct);
      return new SyscallReply(0, argument);
    }
    if (type == F_UNLCK) {
      ranges.unlock(wanted);
    } else {
      ErrnoException.require(type == F_WRLCK ? file.writes() : file.reads(), ErrnoException.EBADF);
      take(ranges, wanted, command == F_SETLKW || command == F_OFD_SETLKW);
    }
    return SyscallReply.DONE;
  }

  /** As on Linux, changing a lock's type frees the old lock even if the new one is refused. */
  void flock(OpenFile file, int operation) throws IOException {
    int type = operation & ~LOCK_NB;
    ErrnoException.require(
        type == LOCK_SH || type == LOCK_EX || type == LOCK_UN, ErrnoException.EINVAL);
    long inode = file.node().inode();
    wholeFiles.unlockAll(inode, file);
    if (type != LOCK_UN) {
      Lock wanted = new Lock(inode, file, type == LOCK_EX, 0, Long.MAX_VALUE);
      take(wholeFiles, wanted, (operation & LOCK_NB) == 0);
    }
  }

  /**
   * Closing any descriptor of a file frees the process's locks on it. The other locks belong to the
   * open file, and last until its last descriptor is closed.
   */
  void descriptorClosed(OpenFile file, boolean wasLast) {
    long inode = file.node().inode();
    ranges.unlockAll(inode, TOOL_PID);
    if (wasLast) {
      ranges.unlockAll(inode, file);
      wholeFiles.unlockAll(inode, file);
    }
  }

  /** The holder is the tool's only thread, so a wait lasts until the call ends, as on Linux. */
  private static void take(LockTable table, Lock wanted, boolean waits) throws IOException {
    while (table.conflict(wanted).isPresent()) {
      ErrnoException.require(waits, ErrnoException.EAGAIN);
      PollCalls.sleep(Long.MAX_VALUE);
    }
    table.lock(wanted);
  }

  /** A length of 0 has no end, and a negative length counts back from the start. */
  private static Lock parse(ByteBuffer struct, OpenFile file, Object owner) throws IOException {
    long base =
        switch (struct.getShort(WHENCE)) {
          case SEEK_SET -> 0;
          case SEEK_CUR -> file instanceof OpenRegularFile ? file.seek(0, SEEK_CUR) : 0;
          case SEEK_END -> file.node().size();
          default -> throw new ErrnoException(ErrnoException.EINVAL);
        };
    ErrnoException.require(
        struct.getLong(START) <= Long.MAX_VALUE - base, ErrnoException.EOVERFLOW);
    long start = base + struct.getLong(START);
    long length = struct.getLong(LENGTH);
    ErrnoException.require(start >= 0 && start + Math.min(length, 0) >= 0, ErrnoException.EINVAL);
    ErrnoException.require(
        length <= 0 || length - 1 <= Long.MAX_VALUE - start, ErrnoException.EOVERFLOW);
    long last = length == 0 ? Long.MAX_VALUE : start - 1 + Math.max(length, 0);
    return new Lock(
        file.node().inode(),
        owner,
        struct.getShort(TYPE) == F_WRLCK,
        start + Math.min(length, 0),
        last);
  }

  private static void describe(Optional<Lock> conflict, ByteBuffer struct) {
    struct.putShort(TYPE, F_UNLCK);
    conflict.ifPresent(
        held ->
            struct
                .putShort(TYPE, held.exclusive() ? F_WRLCK : F_RDLCK)
                .putShort(WHENCE, (short) SEEK_SET)
                .putLong(START, held.first())
                .putLong(LENGTH, held.last() == Long.MAX_VALUE ? 0 : held.last() - held.first() + 1)
                .putInt(PID, held.owner().equals(TOOL_PID) ? TOOL_PID : -1));
  }
}
