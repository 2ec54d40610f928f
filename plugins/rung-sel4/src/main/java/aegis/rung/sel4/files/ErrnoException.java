package aegis.rung.sel4.files;

import java.io.IOException;
import java.nio.file.AccessDeniedException;

/** A failed system call, with its Linux error number. */
public final class ErrnoException extends IOException {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int EIO = 5;
  public static final int EBADF = 9;
  public static final int EAGAIN = 11;
  public static final int EACCES = 13;
  public static final int EBUSY = 16;
  public static final int EEXIST = 17;
  public static final int EXDEV = 18;
  public static final int ENOTDIR = 20;
  public static final int EISDIR = 21;
  public static final int EINVAL = 22;
  public static final int EMFILE = 24;
  public static final int ENOTTY = 25;
  public static final int ENOSPC = 28;
  public static final int ESPIPE = 29;
  public static final int EROFS = 30;
  public static final int EPIPE = 32;
  public static final int ERANGE = 34;
  public static final int ENAMETOOLONG = 36;
  public static final int ENOLCK = 37;
  public static final int ENOSYS = 38;
  public static final int ENOTEMPTY = 39;
  public static final int ELOOP = 40;
  public static final int EOVERFLOW = 75;
  public static final int EILSEQ = 84;
  public static final int EOPNOTSUPP = 95;

  private static final long serialVersionUID = 1L;

  private final int number;

  public ErrnoException(int number) {
    super("errno " + number);
    this.number = number;
  }

  public static void require(boolean condition, int errno) throws ErrnoException {
    if (!condition) {
      throw new ErrnoException(errno);
    }
  }

  /** Returns the errno to report to the tool for any I/O failure. */
  public static int of(IOException failure) {
    if (failure instanceof ErrnoException errno) {
      return errno.number;
    }
    return failure instanceof AccessDeniedException ? EACCES : EIO;
  }
}
