package aegis.template;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;

/**
 * A seccomp program for what namespaces leave open: a host's socket inside a grant, set-uid files,
 * the user's keyring, and tampering with the sandbox's first process.
 */
final class SystemCallFilter {
  private static final int LOAD = 0x20;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_ABOVE = 0x25;
  private static final int IF_ANY_BIT = 0x45;
  private static final int RETURN = 0x06;

  private static final int ALLOW = 0x7fff0000;
  private static final int EPERM = 0x00050001;
  private static final int ENOSYS = 0x00050026;

  /** Offsets in struct seccomp_data. */
  private static final int NUMBER = 0;

  private static final int ARCHITECTURE = 4;
  private static final int ARGUMENTS = 16;

  /** The newest call that this filter was written against: mseal, of Linux 6.10. */
  private static final int LAST_CALL = 462;

  private static final int ABSENT = -1;
  private static final int SET_ID_BITS = 06000;
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int AF_NETLINK = 16;

  /** Set in SOCK_DGRAM and SOCK_RAW, whose pairs can still send to any path. */
  private static final int DATAGRAM_BIT = 2;

  private final ByteBuffer code = ByteBuffer.allocate(4096).order(ByteOrder.LITTLE_ENDIAN);
  private final boolean arm;

  private SystemCallFilter(boolean arm) {
    this.arm = arm;
    emit(LOAD, 0, 0, ARCHITECTURE);
    emit(IF_EQUAL, 1, 0, pick(0xc000003e, 0xc00000b7));
    emit(RETURN, 0, 0, ENOSYS);
    emit(LOAD, 0, 0, NUMBER);
    emit(IF_ABOVE, 0, 1, LAST_CALL);
    emit(RETURN, 0, 0, ENOSYS);

    refuse(pick(101, 117)); // ptrace
    refuse(pick(311, 271)); // process_vm_writev
    refuse(pick(248, 217)); // add_key
    refuse(pick(249, 218)); // request_key
    refuse(pick(250, 219)); // keyctl
    refuse(425); // io_uring_setup, whose work no filter sees
    refuse(437); // openat2, whose mode no filter can read

    refuseBits(pick(2, ABSENT), 2, SET_ID_BITS); // open
    refuseBits(pick(85, ABSENT), 1, SET_ID_BITS); // creat
    refuseBits(pick(90, ABSENT), 1, SET_ID_BITS); // chmod
    refuseBits(pick(133, ABSENT), 1, SET_ID_BITS); // mknod
    refuseBits(pick(91, 52), 1, SET_ID_BITS); // fchmod
    refuseBits(pick(257, 56), 3, SET_ID_BITS); // openat
    refuseBits(pick(259, 33), 2, SET_ID_BITS); // mknodat
    refuseBits(pick(268, 53), 2, SET_ID_BITS); // fchmodat
    refuseBits(452, 2, SET_ID_BITS); // fchmodat2
    refuseBits(pick(53, 199), 1, DATAGRAM_BIT); // socketpair

    emit(IF_EQUAL, 0, 5, pick(41, 198)); // socket
    emit(LOAD, 0, 0, ARGUMENTS);
    emit(IF_EQUAL, 3, 0, AF_INET);
    emit(IF_EQUAL, 2, 0, AF_INET6);
    emit(IF_EQUAL, 1, 0, AF_NETLINK);
    emit(RETURN, 0, 0, EPERM);
    emit(RETURN, 0, 0, ALLOW);
  }

  /** Returns a file in this folder that holds the program. */
  static Path saveIn(Path cache) throws IOException, RungException {
    String processor = System.getProperty("os.arch");
    if (!List.of("amd64", "aarch64").contains(processor)) {
      throw new RungException("there is no filter for " + processor, "Use x86-64 or aarch64");
    }
    ByteBuffer code = new SystemCallFilter(processor.equals("aarch64")).code.flip();
    byte[] program = new byte[code.remaining()];
    code.get(program);
    Path file = cache.resolve("bubblewrap-" + Integer.toHexString(Arrays.hashCode(program)));
    if (!Files.exists(file)) {
      // Other hosts share the folder, and must never read half a filter.
      Path partial = Files.write(Files.createTempFile(cache, "bubblewrap", ".partial"), program);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }
    return file;
  }

  private int pick(int onX86, int onArm) {
    return arm ? onArm : onX86;
  }

  private void refuse(int call) {
    emit(IF_EQUAL, 0, 1, call);
    emit(RETURN, 0, 0, ENOSYS);
  }

  private void refuseBits(int call, int argument, int bits) {
    emit(IF_EQUAL, 0, 4, call);
    emit(LOAD, 0, 0, ARGUMENTS + Long.BYTES * argument);
    emit(IF_ANY_BIT, 0, 1, bits);
    emit(RETURN, 0, 0, EPERM);
    emit(RETURN, 0, 0, ALLOW);
  }

  /** Adds a struct sock_filter. A test skips one count of instructions or the other. */
  private void emit(int operation, int skipIfTrue, int skipIfFalse, int operand) {
    code.putShort((short) operation).put((byte) skipIfTrue).put((byte) skipIfFalse).putInt(operand);
  }
}
