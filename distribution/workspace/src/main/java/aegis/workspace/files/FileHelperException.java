package aegis.workspace.files;

import java.io.IOException;

/** The failure of one of the {@link FileHelper}'s operations. */
public final class FileHelperException extends IOException {
  static final int ENOENT = 2;
  static final int ENOTDIR = 20;
  static final int EFBIG = 27;
  static final int ELOOP = 40;

  private static final long serialVersionUID = 1L;

  private final int errno;

  FileHelperException(RawPath path, int errno) {
    super(path + ": " + describe(errno));
    this.errno = errno;
  }

  private static String describe(int errno) {
    return switch (errno) {
      case 1, 13 -> "permission was denied. Check the owners and modes";
      case ENOENT -> "it does not exist";
      case 16, 18 -> "it is a mount point, or lies on another file system. Stage that by itself";
      case 17, 39 -> "something else has just been put there. Try again";
      case ENOTDIR, ELOOP -> "a folder on the way has been replaced by a file or a link";
      case EFBIG -> "a copy would pass the workspace's disk limit. Remove files or snapshots";
      case 28, 122 -> "the disk is full. Free some space, and try again";
      case 30 -> "the file system is read-only";
      case 36 -> "a path is longer than 4095 bytes, or lies over 256 folders deep. Remove it";
      default -> "the system reported error " + errno;
    };
  }

  /** Tells whether there is no such file, at least not without following a link. */
  public boolean isMissing() {
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
  }
}
