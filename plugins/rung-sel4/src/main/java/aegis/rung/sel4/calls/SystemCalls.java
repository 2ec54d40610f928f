package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileTree;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.InvalidPathException;

/**
 * Answers the calls that forward.c lists, by their numbers on aarch64. One thread uses it at a
 * time.
 */
public final class SystemCalls implements Closeable {
  private final DescriptorTable descriptors = new DescriptorTable();
  private final PathCalls paths;

  public SystemCalls(FileTree tree, String directory, StandardStreams streams) throws IOException {
    paths = new PathCalls(tree, descriptors, tree.find(tree.root(), directory, true));
    for (OpenFile end : streams.ends(tree.pipe())) {
      descriptors.put(descriptors.free(0), end, 0);
    }
  }

  /** Whatever goes wrong, the tool gets only a number. */
  public SyscallReply answer(SyscallRequest request) {
    try {
      SyscallReply reply = dispatch(request);
      return reply.fits(request.room()) ? reply : SyscallReply.of(-ErrnoException.ERANGE);
    } catch (IOException e) {
      return SyscallReply.of(-ErrnoException.of(e));
    } catch (InvalidPathException notInThisLocale) {
      return SyscallReply.of(-ErrnoException.EILSEQ);
    }
  }

  private SyscallReply dispatch(SyscallRequest r) throws IOException {
    return switch (r.number()) {
      case 17 -> SyscallReply.of(paths.getcwd());
      case 23 -> SyscallReply.of(descriptors.duplicate(r.integer(0), 0, 0));
      case 24 -> SyscallReply.of(dup3(r));
      case 25 -> SyscallReply.of(descriptors.control(r.integer(0), r.integer(1), r.integer(2)));
      case 29 ->
          SyscallReply.of(
              descriptors.isOpen(r.integer(0)) ? -ErrnoException.ENOTTY : -ErrnoException.EBADF);
      case 56 -> SyscallReply.of(paths.openat(r));
      case 61 -> SyscallReply.of(getdents(r));
      case 62 -> SyscallReply.of(file(r).seek(r.word(1), r.integer(2)));
      case 63 -> SyscallReply.of(readable(r).read(r.room()));
      case 64, 68 -> SyscallReply.of(write(r));
      case 67 ->
          SyscallReply.of(
              data(readable(r), ErrnoException.ESPIPE)
                  .node()
                  .content()
                  .read(r.offset(3), r.room()));
      case 73 -> PollCalls.ppoll(r, descriptors);
      case 78 -> SyscallReply.of(paths.readlinkat(r));
      case 79 -> FileStatus.of(paths.nodeAt(r, r.integer(3)));
      case 80 -> FileStatus.of(file(r).node());
      case 166 -> SyscallReply.of(paths.umask(r.integer(0)));
      case 278 -> SyscallReply.of(Entropy.bytes(r.room()));
      default -> {
        perform(r);
        yield SyscallReply.DONE;
      }
    };
  }

  /** The calls that have no result. */
  private void perform(SyscallRequest r) throws IOException {
    switch (r.number()) {
      case 34 -> paths.mkdirat(r);
      case 35 -> paths.unlinkat(r);
      case 36 -> paths.symlinkat(r);
      case 38 -> paths.renameat(r, 0);
      case 45 -> paths.truncate(r);
      case 46 -> ftruncate(r);
      case 48 -> paths.faccessat(r);
      case 49 -> paths.chdir(r);
      case 50 -> paths.enter(file(r).node());
      case 52 -> paths.chmod(file(r).node(), r.integer(1));
      case 53 -> paths.chmod(paths.nodeAt(r, 0), r.integer(2));
      case 54 -> FileStatus.keepOwner(paths.nodeAt(r, r.integer(4)), r.integer(2), r.integer(3));
      case 55 -> FileStatus.keepOwner(file(r).node(), r.integer(1), r.integer(2));
      case 57 -> descriptors.close(r.integer(0));
      case 82, 83 ->
          ErrnoException.require(descriptors.isOpen(r.integer(0)), ErrnoException.EBADF); // fsync
      case 88 -> paths.utimensat(r);
      case 101 -> PollCalls.sleep(r.word(0));
      case 276 -> paths.renameat(r, r.integer(4));
      default -> throw new ErrnoException(ErrnoException.ENOSYS);
    }
  }

  private OpenFile file(SyscallRequest r) throws ErrnoException {
    return descriptors.get(r.integer(0));
  }

  private OpenFile readable(SyscallRequest r) throws ErrnoException {
    ErrnoException.require(file(r).reads(), ErrnoException.EBADF);
    return file(r);
  }

  private static OpenRegularFile data(OpenFile file, int otherwise) throws ErrnoException {
    if (file instanceof OpenRegularFile data) {
      return data;
    }
    throw new ErrnoException(otherwise);
  }

  private int dup3(SyscallRequest r) throws IOException {
    ErrnoException.require(r.integer(0) != r.integer(1), ErrnoException.EINVAL);
    return descriptors.put(r.integer(1), file(r), r.integer(2));
  }

  private int write(SyscallRequest r) throws IOException {
    ErrnoException.require(file(r).writes(), ErrnoException.EBADF);
    if (r.number() == 68) {
      data(file(r), ErrnoException.ESPIPE).writeAt(r.offset(3), r.first());
    } else {
      file(r).write(r.first());
    }
    return r.first().length;
  }

  private void ftruncate(SyscallRequest r) throws IOException {
    ErrnoException.require(file(r).writes(), ErrnoException.EINVAL);
    data(file(r), ErrnoException.EINVAL).node().truncate(r.offset(1));
  }

  private byte[] getdents(SyscallRequest r) throws IOException {
    if (file(r) instanceof OpenFolder folder) {
      return folder.list(r.room());
    }
    throw new ErrnoException(ErrnoException.ENOTDIR);
  }

  @Override
  public void close() throws IOException {
    descriptors.close();
  }
}
