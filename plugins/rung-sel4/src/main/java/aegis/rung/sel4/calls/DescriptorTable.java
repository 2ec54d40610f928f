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

/** The tool's table of descriptors. Each may cost the host one of its own, so it is small. */
final class DescriptorTable implements Closeable {
  static final int MOST = 256;

  private static final int F_DUPFD = 0;
  private static final int F_GETFD = 1;
  private static final int F_SETFD = 2;
  private static final int F_GETFL = 3;
  private static final int F_SETFL = 4;
  private static final int F_SETLK = 6;
  private static final int F_SETLKW = 7;
  private static final int F_DUPFD_CLOEXEC = 1030;

  private final Map<Integer, OpenFile> files = new HashMap<>();

  /** Kept only to be read back, since the tool cannot exec. */
  private final BitSet closeOnExec = new BitSet();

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

  /** Returns the lowest free number from this one up. */
  int free(int least) throws ErrnoException {
    ErrnoException.require(least >= 0 && least < MOST, ErrnoException.EINVAL);
    return IntStream.range(least, MOST)
        .filter(n -> !isOpen(n))
        .findFirst()
        .orElseThrow(() -> new ErrnoException(ErrnoException.EMFILE));
  }

  /** Puts a file under a number, in place of what was there, and returns the number. */
  int put(int descriptor, OpenFile file, int flags) throws IOException {
    ErrnoException.require(descriptor >= 0 && descriptor < MOST, ErrnoException.EBADF);
    closeOnExec.set(descriptor, (flags & OpenFile.O_CLOEXEC) != 0);
    release(files.put(descriptor, file));
    return descriptor;
  }

  int duplicate(int descriptor, int least, int flags) throws IOException {
    return put(free(least), get(descriptor), flags);
  }

  int control(int descriptor, int command, int argument) throws IOException {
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
      // A lock on a copy would keep out nobody who writes the host's file.
      case F_SETLK, F_SETLKW -> file.node().isStaged() ? -ErrnoException.ENOLCK : 0;
      default -> -ErrnoException.EINVAL;
    };
  }

  void close(int descriptor) throws IOException {
    ErrnoException.require(isOpen(descriptor), ErrnoException.EBADF);
    release(files.remove(descriptor));
  }

  private void release(@Nullable OpenFile file) throws IOException {
    if (file != null && !files.containsValue(file)) {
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
