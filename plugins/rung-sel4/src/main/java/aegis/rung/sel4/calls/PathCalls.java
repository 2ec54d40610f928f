package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.linux.CurrentProcess;
import aegis.rung.sel4.files.DirectoryEntry;
import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import aegis.rung.sel4.files.FileTree;
import aegis.rung.sel4.files.TreeEditor;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;

/** The calls that take paths. Each has its arguments in Linux's order. */
final class PathCalls {
  private static final int AT_FDCWD = -100;
  private static final int AT_SYMLINK_NOFOLLOW = 0x100;
  private static final int AT_REMOVEDIR = 0x200;
  private static final int AT_EMPTY_PATH = 0x1000;
  private static final int RENAME_NOREPLACE = 1;
  private static final long UTIME_NOW = (1 << 30) - 1;
  private static final long UTIME_OMIT = (1 << 30) - 2;

  private final FileTree tree;
  private final TreeEditor edits;
  private final DescriptorTable descriptors;
  private FileNode directory;
  private int umask = CurrentProcess.umask();

  PathCalls(FileTree tree, DescriptorTable descriptors, FileNode directory) {
    this.tree = tree;
    this.edits = tree.edits();
    this.descriptors = descriptors;
    this.directory = directory;
  }

  private FileNode start(int descriptor, String path) throws ErrnoException {
    return descriptor == AT_FDCWD || path.startsWith("/")
        ? directory
        : descriptors.get(descriptor).node();
  }

  private DirectoryEntry place(int descriptor, String path, boolean follow) throws IOException {
    return tree.locate(start(descriptor, path), path, follow);
  }

  /** Finds what a descriptor and a path name, which are the first two arguments. */
  FileNode nodeAt(SyscallRequest r, int flags) throws IOException {
    if (r.path().isEmpty() && (flags & AT_EMPTY_PATH) != 0) {
      return start(r.integer(0), "");
    }
    return place(r.integer(0), r.path(), (flags & AT_SYMLINK_NOFOLLOW) == 0).existing();
  }

  int openat(SyscallRequest r) throws IOException {
    int flags = r.integer(2);
    ErrnoException.require((flags & OpenFile.O_TMPFILE) == 0, ErrnoException.EOPNOTSUPP);
    int descriptor = descriptors.free(0);
    boolean creating = (flags & OpenFile.O_CREAT) != 0;
    boolean exclusive = creating && (flags & OpenFile.O_EXCL) != 0;
    DirectoryEntry place =
        place(r.integer(0), r.path(), !exclusive && (flags & OpenFile.O_NOFOLLOW) == 0);
    OpenFile file;
    if (exclusive || (creating && place.node() == null)) {
      ErrnoException.require(!r.path().endsWith("/"), ErrnoException.EISDIR);
      file =
          new OpenRegularFile(
              edits.create(place, FileNode.Kind.FILE, r.integer(3) & ~umask), flags);
    } else {
      file = open(place.existing(), flags);
    }
    return descriptors.put(descriptor, file, flags);
  }

  private OpenFile open(FileNode node, int flags) throws IOException {
    ErrnoException.require(
        (flags & OpenFile.O_DIRECTORY) == 0 || node.kind() == FileNode.Kind.FOLDER,
        ErrnoException.ENOTDIR);
    int access = flags & OpenFile.O_ACCMODE;
    boolean writing = access != OpenFile.O_RDONLY || (flags & OpenFile.O_TRUNC) != 0;
    if (access != OpenFile.O_WRONLY) {
      node.require(FileNode.READ);
    }
    return switch (node.kind()) {
      case FILE -> openData(node, flags, writing);
      case FOLDER -> {
        ErrnoException.require(!writing, ErrnoException.EISDIR);
        yield new OpenFolder(node, flags);
      }
      case DEVICE ->
          FileTree.STREAMS.contains(node.name())
              ? descriptors.get(FileTree.STREAMS.indexOf(node.name()))
              : new OpenDevice(node, flags);
      case LINK -> throw new ErrnoException(ErrnoException.ELOOP);
      case SPECIAL -> throw new ErrnoException(ErrnoException.EACCES);
    };
  }

  private OpenRegularFile openData(FileNode node, int flags, boolean writing) throws IOException {
    if (writing) {
      edits.beginWriting(node);
    }
    if ((flags & OpenFile.O_TRUNC) != 0) {
      node.truncate(0);
    }
    return new OpenRegularFile(node, flags);
  }

  void truncate(SyscallRequest r) throws IOException {
    FileNode node = place(AT_FDCWD, r.path(), true).existing();
    ErrnoException.require(
        node.kind() == FileNode.Kind.FILE,
        node.kind() == FileNode.Kind.FOLDER ? ErrnoException.EISDIR : ErrnoException.EINVAL);
    edits.beginWriting(node);
    node.truncate(r.offset(1));
  }

  void mkdirat(SyscallRequest r) throws IOException {
    edits.create(place(r.integer(0), r.path(), false), FileNode.Kind.FOLDER, r.integer(2) & ~umask);
  }

  void symlinkat(SyscallRequest r) throws IOException {
    edits.link(place(r.integer(1), r.secondPath(), false), r.path());
  }

  void unlinkat(SyscallRequest r) throws IOException {
    edits.remove(place(r.integer(0), r.path(), false), (r.integer(2) & AT_REMOVEDIR) != 0);
  }

  void renameat(SyscallRequest r, int flags) throws IOException {
    ErrnoException.require((flags & ~RENAME_NOREPLACE) == 0, ErrnoException.EINVAL);
    DirectoryEntry from = place(r.integer(0), r.path(), false);
    DirectoryEntry to = place(r.integer(2), r.secondPath(), false);
    ErrnoException.require(flags == 0 || to.node() == null, ErrnoException.EEXIST);
    edits.rename(from, to);
  }

  byte[] readlinkat(SyscallRequest r) throws IOException {
    FileNode node = nodeAt(r, AT_SYMLINK_NOFOLLOW);
    ErrnoException.require(node.kind() == FileNode.Kind.LINK, ErrnoException.EINVAL);
    byte[] target = node.target().getBytes(UTF_8);
    return Arrays.copyOf(target, Math.min(target.length, r.room()));
  }

  void faccessat(SyscallRequest r) throws IOException {
    ErrnoException.require((r.integer(2) & ~7) == 0, ErrnoException.EINVAL);
    nodeAt(r, 0).require(r.integer(2));
  }

  void chmod(FileNode node, int mode) throws IOException {
    edits.chmod(node, mode);
  }

  /** Only the time of the last change is kept. */
  void utimensat(SyscallRequest r) throws IOException {
    FileNode node = nodeAt(r, r.integer(3) | (r.word(1) == 0 ? AT_EMPTY_PATH : 0));
    long[] times = r.secondAsWords(4);
    if (times.length == 0 || times[3] == UTIME_NOW) {
      edits.setModified(node, Instant.now());
    } else if (times[3] != UTIME_OMIT) {
      ErrnoException.require(times[3] >= 0 && times[3] < 1_000_000_000, ErrnoException.EINVAL);
      edits.setModified(
          node, Instant.ofEpochSecond(Math.max(0, Math.min(times[2], 1L << 33)), times[3]));
    }
  }

  void chdir(SyscallRequest r) throws IOException {
    enter(place(AT_FDCWD, r.path(), true).existing());
  }

  void enter(FileNode folder) throws ErrnoException {
    ErrnoException.require(folder.kind() == FileNode.Kind.FOLDER, ErrnoException.ENOTDIR);
    folder.require(FileNode.EXECUTE);
    directory = folder;
  }

  byte[] getcwd() throws ErrnoException {
    return (directory.path() + "\0").getBytes(UTF_8);
  }

  int umask(int mask) {
    int before = umask;
    umask = mask & 0777;
    return before;
  }
}
