package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.Errno;
import aegis.rung.sel4.files.Tree;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.InvalidPathException;

/**
 * Answers the calls that forward.c lists, by their numbers on aarch64. One thread uses it at a
 * time.
 */
public final class SystemCalls implements Closeable {
  private final Descriptors descriptors = new Descriptors();
  private final PathCalls paths;

  public SystemCalls(Tree tree, String directory, Streams streams) throws IOException {
    paths = new PathCalls(tree, descriptors, tree.find(tree.root(), directory, true));
    for (OpenFile end : streams.ends(tree.pipe())) {
      descriptors.put(descriptors.free(0), end, 0);
    }
  }

  /** Whatever goes wrong, the tool gets only a number. */
  public Reply answer(Request request) {
    try {
      Reply reply = dispatch(request);
      return reply.fits(request.room()) ? reply : Reply.of(-Errno.ERANGE);
    } catch (IOException e) {
      return Reply.of(-Errno.of(e));
    } catch (InvalidPathException notInThisLocale) {
      return Reply.of(-Errno.EILSEQ);
    }
  }

  private Reply dispatch(Request r) throws IOException {
    return switch (r.number()) {
      case 17 -> Reply.of(paths.getcwd());
      case 23 -> Reply.of(descriptors.duplicate(r.integer(0), 0, 0));
      case 24 -> Reply.of(dup3(r));
      case 25 -> Reply.of(descriptors.control(r.integer(0), r.integer(1), r.integer(2)));
      case 29 -> Reply.of(descriptors.isOpen(r.integer(0)) ? -Errno.ENOTTY : -Errno.EBADF);
      case 56 -> Reply.of(paths.openat(r));
      case 61 -> Reply.of(getdents(r));
      case 62 -> Reply.of(file(r).seek(r.word(1), r.integer(2)));
      case 63 -> Reply.of(readable(r).read(r.room()));
      case 64, 68 -> Reply.of(write(r));
      case 67 ->
          Reply.of(data(readable(r), Errno.ESPIPE).node().content().read(r.offset(3), r.room()));
      case 73 -> Poll.ppoll(r, descriptors);
      case 78 -> Reply.of(paths.readlinkat(r));
      case 79 -> Status.of(paths.nodeAt(r, r.integer(3)));
      case 80 -> Status.of(file(r).node());
      case 166 -> Reply.of(paths.umask(r.integer(0)));
      case 278 -> Reply.of(Entropy.bytes(r.room()));
      default -> {
        perform(r);
        yield Reply.DONE;
      }
    };
  }

  /** The calls that have no result. */
  private void perform(Request r) throws IOException {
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
      case 54 -> Status.keepOwner(paths.nodeAt(r, r.integer(4)), r.integer(2), r.integer(3));
      case 55 -> Status.keepOwner(file(r).node(), r.integer(1), r.integer(2));
      case 57 -> descriptors.close(r.integer(0));
      case 82, 83 -> Errno.require(descriptors.isOpen(r.integer(0)), Errno.EBADF); // fsync
      case 88 -> paths.utimensat(r);
      case 101 -> Poll.sleep(r.word(0));
      case 276 -> paths.renameat(r, r.integer(4));
      default -> throw new Errno(Errno.ENOSYS);
    }
  }

  private OpenFile file(Request r) throws Errno {
    return descriptors.get(r.integer(0));
  }

  private OpenFile readable(Request r) throws Errno {
    Errno.require(file(r).reads(), Errno.EBADF);
    return file(r);
  }

  private static OpenData data(OpenFile file, int otherwise) throws Errno {
    if (file instanceof OpenData data) {
      return data;
    }
    throw new Errno(otherwise);
  }

  private int dup3(Request r) throws IOException {
    Errno.require(r.integer(0) != r.integer(1), Errno.EINVAL);
    return descriptors.put(r.integer(1), file(r), r.integer(2));
  }

  private int write(Request r) throws IOException {
    Errno.require(file(r).writes(), Errno.EBADF);
    if (r.number() == 68) {
      data(file(r), Errno.ESPIPE).writeAt(r.offset(3), r.first());
    } else {
      file(r).write(r.first());
    }
    return r.first().length;
  }

  private void ftruncate(Request r) throws IOException {
    Errno.require(file(r).writes(), Errno.EINVAL);
    data(file(r), Errno.EINVAL).node().truncate(r.offset(1));
  }

  private byte[] getdents(Request r) throws IOException {
    if (file(r) instanceof OpenFolder folder) {
      return folder.list(r.room());
    }
    throw new Errno(Errno.ENOTDIR);
  }

  @Override
  public void close() throws IOException {
    descriptors.close();
  }
}
