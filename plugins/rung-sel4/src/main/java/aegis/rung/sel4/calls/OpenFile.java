package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import java.io.IOException;

/** An open file description. Each subclass overrides the operations that it supports. */
abstract class OpenFile {
  // The values on aarch64.
  static final int O_RDONLY = 0;
  static final int O_WRONLY = 1;
  static final int O_ACCMODE = 3;
  static final int O_CREAT = 0100;
  static final int O_EXCL = 0200;
  static final int O_TRUNC = 01000;
  static final int O_APPEND = 02000;
  static final int O_NONBLOCK = 04000;
  static final int O_DIRECTORY = 040000;
  static final int O_NOFOLLOW = 0100000;
  static final int O_CLOEXEC = 02000000;
  static final int O_TMPFILE = 020000000;

  private static final int SETTABLE = O_APPEND | O_NONBLOCK;

  private final FileNode node;
  private int flags;

  OpenFile(FileNode node, int flags) {
    this.node = node;
    this.flags = flags & (O_ACCMODE | SETTABLE);
  }

  final FileNode node() {
    return node;
  }

  final int flags() {
    return flags;
  }

  final void setFlags(int wanted) {
    flags = (flags & ~SETTABLE) | (wanted & SETTABLE);
  }

  final boolean has(int flag) {
    return (flags & flag) != 0;
  }

  final boolean reads() {
    return (flags & O_ACCMODE) != O_WRONLY;
  }

  final boolean writes() {
    return (flags & O_ACCMODE) != O_RDONLY;
  }

  byte[] read(int maxBytes) throws IOException {
    throw new ErrnoException(ErrnoException.EBADF);
  }

  void write(byte[] bytes) throws IOException {
    throw new ErrnoException(ErrnoException.EBADF);
  }

  long seek(long offset, int whence) throws IOException {
    throw new ErrnoException(ErrnoException.ESPIPE);
  }

  /** Waits up to {@code millis} for input, and returns whether a read would not block. */
  boolean isReady(long millis) throws IOException {
    return true;
  }

  /** Called when its last descriptor is closed. */
  void close() throws IOException {}
}
