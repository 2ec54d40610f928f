package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import java.io.Closeable;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The tool's file descriptors. The table is small, because each entry may hold a host descriptor.
 */
final class DescriptorTable implements Closeable {
  static final int MAX_DESCRIPTORS = 256;

  private static final int F_DUPFD = 0;
  private static final int F_GETFD = 1;
  private static final int F_SETFD = 2;
  private static final int F_GETFL = 3;
  private static final int F_SETFL = 4;
  private static final int F_DUPFD_CLOEXEC = 1030;

  private final Map<Integer, OpenFile> files = new HashMap<>();

  /** Stored only so that {@code F_GETFD} can return it. The tool cannot exec. */
  private final BitSet closeOnExec = new BitSet();

  private final LockCalls locks;

  DescriptorTable(LockCalls locks) {
    this.locks = locks;
  }

  boolean isOpen(int descriptor) {
    return files.containsKey(descriptor);
  }

  OpenFile get(int descriptor) throws ErrnoException {
    OpenFile file = files.get(descriptor);
    if (file == null) {
      throw new ErrnoException(ErrnoException.EBADF);
    }
    return file;
  }

  /** Returns the lowest unused descriptor that is at least {@code min}. */
  int lowestFree(int min) throws ErrnoException {
    ErrnoException.require(min >= 0 && min < MAX_DESCRIPTORS, ErrnoException.EINVAL);
    return IntStream.range(min, MAX_DESCRIPTORS)
        .filter(n -> !isOpen(n))
        .findFirst()
        .orElseThrow(() -> new ErrnoException(ErrnoException.EMFILE));
  }

  /** Assigns a file to a descriptor, replacing any previous file, and returns the descriptor. */
  int put(int descriptor, OpenFile file, int flags) throws IOException {
    ErrnoException.require(descriptor >= 0 && descriptor < MAX_DESCRIPTORS, ErrnoException.EBADF);
    closeOnExec.set(descriptor, (flags & OpenFile.O_CLOEXEC) != 0);
    release(files.put(descriptor, file));
    return descriptor;
  }

  int duplicate(int descriptor, int min, int flags) throws IOException {
    return put(lowestFree(min), get(descriptor), flags);
  }

  int fcntl(int descriptor, int command, int argument) throws IOException {
    OpenFile file = get(descriptor);
    return switch (command) {
      case F_DUPFD -> duplicate(descriptor, argument, 0);
      case F_DUPFD_CLOEXEC -> duplicate(descriptor, argument, OpenFile.O_CLOEXEC);
      case F_GETFD -> closeOnExec.get(descriptor) ? 1 : 0;
      case F_SETFD -> {
        closeOnExec.set(descriptor, (argument & 1) != 0);
        yield 0;
      }
      case F_GETFL -> file.flags();
      case F_SETFL -> {
        file.setFlags(argument);
        yield 0;
      }
      default -> -ErrnoException.EINVAL;
    };
  }

  void close(int descriptor) throws IOException {
    ErrnoException.require(isOpen(descriptor), ErrnoException.EBADF);
    release(files.remove(descriptor));
  }

  private void release(@Nullable OpenFile file) throws IOException {
    if (file == null) {
      return;
    }
    boolean wasLast = !files.containsValue(file);
    locks.descriptorClosed(file, wasLast);
    if (wasLast) {
      file.close();
    }
  }

  @Override
  public void close() throws IOException {
    for (int descriptor : List.copyOf(files.keySet())) {
      close(descriptor);
    }
  }
}
