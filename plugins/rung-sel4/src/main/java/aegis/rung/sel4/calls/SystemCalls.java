package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileTree;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.InvalidPathException;

/**
 * Implements the system calls that forward.c sends to the host, by their aarch64 numbers. It is not
 * thread-safe.
 */
public final class SystemCalls implements Closeable {
  private static final int GETCWD = 17;
  private static final int DUP = 23;
  private static final int DUP3 = 24;
  private static final int FCNTL = 25;
  private static final int IOCTL = 29;
  private static final int FLOCK = 32;
  private static final int MKDIRAT = 34;
  private static final int UNLINKAT = 35;
  private static final int SYMLINKAT = 36;
  private static final int RENAMEAT = 38;
  private static final int TRUNCATE = 45;
  private static final int FTRUNCATE = 46;
  private static final int FACCESSAT = 48;
  private static final int CHDIR = 49;
  private static final int FCHDIR = 50;
  private static final int FCHMOD = 52;
  private static final int FCHMODAT = 53;
  private static final int FCHOWNAT = 54;
  private static final int FCHOWN = 55;
  private static final int OPENAT = 56;
  private static final int CLOSE = 57;
  private static final int GETDENTS64 = 61;
  private static final int LSEEK = 62;
  private static final int READ = 63;
  private static final int WRITE = 64;
  private static final int PREAD64 = 67;
  private static final int PWRITE64 = 68;
  private static final int PPOLL = 73;
  private static final int READLINKAT = 78;
  private static final int NEWFSTATAT = 79;
  private static final int FSTAT = 80;
  private static final int FSYNC = 82;
  private static final int FDATASYNC = 83;
  private static final int UTIMENSAT = 88;
  private static final int NANOSLEEP = 101;
  private static final int UMASK = 166;
  private static final int RENAMEAT2 = 276;
  private static final int GETRANDOM = 278;

  private final LockCalls locks = new LockCalls();
  private final DescriptorTable descriptors = new DescriptorTable(locks);
  private final PathCalls paths;

  public SystemCalls(FileTree tree, String directory, StandardStreams streams) throws IOException {
    paths = new PathCalls(tree, descriptors, tree.find(tree.root(), directory, true));
    for (OpenFile end : streams.ends(tree.pipe())) {
      descriptors.put(descriptors.lowestFree(0), end, 0);
    }
  }

  /** Runs a call. A failure reaches the tool only as an errno, with no details of the host. */
  public SyscallReply answer(SyscallRequest request) {
    try {
      SyscallReply reply = dispatch(request);
      return reply.fits(request.maxBytes()) ? reply : SyscallReply.of(-ErrnoException.ERANGE);
    } catch (IOException e) {
      return SyscallReply.of(-ErrnoException.of(e));
    } catch (InvalidPathException notInThisLocale) {
      return SyscallReply.of(-ErrnoException.EILSEQ);
    }
  }

  private SyscallReply dispatch(SyscallRequest request) throws IOException {
    return switch (request.number()) {
      case GETCWD -> SyscallReply.of(paths.getcwd());
      case DUP -> SyscallReply.of(descriptors.duplicate(request.intArgument(0), 0, 0));
      case DUP3 -> SyscallReply.of(dup3(request));
      case FCNTL -> fcntl(request);
      case IOCTL ->
          SyscallReply.of(
              descriptors.isOpen(request.intArgument(0))
                  ? -ErrnoException.ENOTTY
                  : -ErrnoException.EBADF);
      case OPENAT -> SyscallReply.of(paths.openat(request));
      case GETDENTS64 -> SyscallReply.of(getdents(request));
      case LSEEK ->
          SyscallReply.of(file(request).seek(request.argument(1), request.intArgument(2)));
      case READ -> SyscallReply.of(readable(request).read(request.maxBytes()));
      case WRITE, PWRITE64 -> SyscallReply.of(write(request));
      case PREAD64 ->
          SyscallReply.of(
              regularFile(readable(request), ErrnoException.ESPIPE)
                  .node()
                  .content()
                  .read(request.offset(3), request.maxBytes()));
      case PPOLL -> PollCalls.ppoll(request, descriptors);
      case READLINKAT -> SyscallReply.of(paths.readlinkat(request));
      case NEWFSTATAT -> FileStatus.of(paths.nodeAt(request, request.intArgument(3)));
      case FSTAT -> FileStatus.of(file(request).node());
      case UMASK -> SyscallReply.of(paths.umask(request.intArgument(0)));
      case GETRANDOM -> SyscallReply.of(Entropy.bytes(request.maxBytes()));
      default -> {
        dispatchWithoutResult(request);
        yield SyscallReply.DONE;
      }
    };
  }

  /** Runs a call that returns 0 on success. */
  private void dispatchWithoutResult(SyscallRequest request) throws IOException {
    switch (request.number()) {
      case FLOCK -> locks.flock(file(request), request.intArgument(1));
      case MKDIRAT -> paths.mkdirat(request);
      case UNLINKAT -> paths.unlinkat(request);
      case SYMLINKAT -> paths.symlinkat(request);
      case RENAMEAT -> paths.renameat(request, 0);
      case TRUNCATE -> paths.truncate(request);
      case FTRUNCATE -> ftruncate(request);
      case FACCESSAT -> paths.faccessat(request);
      case CHDIR -> paths.chdir(request);
      case FCHDIR -> paths.enter(file(request).node());
      case FCHMOD -> paths.chmod(file(request).node(), request.intArgument(1));
      case FCHMODAT -> paths.chmod(paths.nodeAt(request, 0), request.intArgument(2));
      case FCHOWNAT ->
          FileStatus.requireSameOwner(
              paths.nodeAt(request, request.intArgument(4)),
              request.intArgument(2),
              request.intArgument(3));
      case FCHOWN ->
          FileStatus.requireSameOwner(
              file(request).node(), request.intArgument(1), request.intArgument(2));
      case CLOSE -> descriptors.close(request.intArgument(0));
      case FSYNC, FDATASYNC ->
          ErrnoException.require(descriptors.isOpen(request.intArgument(0)), ErrnoException.EBADF);
      case UTIMENSAT -> paths.utimensat(request);
      case NANOSLEEP -> PollCalls.sleep(request.argument(0));
      case RENAMEAT2 -> paths.renameat(request, request.intArgument(4));
      default -> throw new ErrnoException(ErrnoException.ENOSYS);
    }
  }

  private OpenFile file(SyscallRequest request) throws ErrnoException {
    return descriptors.get(request.intArgument(0));
  }

  private OpenFile readable(SyscallRequest request) throws ErrnoException {
    ErrnoException.require(file(request).reads(), ErrnoException.EBADF);
    return file(request);
  }

  private static OpenRegularFile regularFile(OpenFile file, int errno) throws ErrnoException {
    if (file instanceof OpenRegularFile regular) {
      return regular;
    }
    throw new ErrnoException(errno);
  }

  private SyscallReply fcntl(SyscallRequest request) throws IOException {
    int command = request.intArgument(1);
    return LockCalls.isLockCommand(command)
        ? locks.fcntl(file(request), command, request.first())
        : SyscallReply.of(
            descriptors.fcntl(request.intArgument(0), command, request.intArgument(2)));
  }

  private int dup3(SyscallRequest request) throws IOException {
    ErrnoException.require(request.intArgument(0) != request.intArgument(1), ErrnoException.EINVAL);
    return descriptors.put(request.intArgument(1), file(request), request.intArgument(2));
  }

  private int write(SyscallRequest request) throws IOException {
    ErrnoException.require(file(request).writes(), ErrnoException.EBADF);
    if (request.number() == PWRITE64) {
      regularFile(file(request), ErrnoException.ESPIPE).writeAt(request.offset(3), request.first());
    } else {
      file(request).write(request.first());
    }
    return request.first().length;
  }

  private void ftruncate(SyscallRequest request) throws IOException {
    ErrnoException.require(file(request).writes(), ErrnoException.EINVAL);
    regularFile(file(request), ErrnoException.EINVAL).node().truncate(request.offset(1));
  }

  private byte[] getdents(SyscallRequest request) throws IOException {
    if (file(request) instanceof OpenFolder folder) {
      return folder.list(request.maxBytes());
    }
    throw new ErrnoException(ErrnoException.ENOTDIR);
  }

  @Override
  public void close() throws IOException {
    descriptors.close();
  }
}
