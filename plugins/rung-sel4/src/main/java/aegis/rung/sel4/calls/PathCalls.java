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

/** Implements the system calls that take paths. Arguments are in Linux's order. */
final class PathCalls {
  private static final int AT_FDCWD = -100;
  private static final int AT_SYMLINK_NOFOLLOW = 0x100;
  private static final int AT_REMOVEDIR = 0x200;
  private static final int AT_EMPTY_PATH = 0x1000;
  private static final int RENAME_NOREPLACE = 1;
  private static final long UTIME_NOW = (1 << 30) - 1;
  private static final long UTIME_OMIT = (1 << 30) - 2;

  private final FileTree tree;
  private final TreeEditor editor;
  private final DescriptorTable descriptors;
  private FileNode directory;
  private int umask = CurrentProcess.umask();

  PathCalls(FileTree tree, DescriptorTable descriptors, FileNode directory) {
    this.tree = tree;
    this.editor = tree.editor();
    this.descriptors = descriptors;
    this.directory = directory;
  }

  private FileNode start(int descriptor, String path) throws ErrnoException {
    return descriptor == AT_FDCWD || path.startsWith("/")
        ? directory
        : descriptors.get(descriptor).node();
  }

  private DirectoryEntry locate(int descriptor, String path, boolean follow) throws IOException {
    return tree.locate(start(descriptor, path), path, follow);
  }

  /** Returns the node named by the first two arguments: a folder descriptor and a path. */
  FileNode nodeAt(SyscallRequest request, int flags) throws IOException {
    if (request.path().isEmpty() && (flags & AT_EMPTY_PATH) != 0) {
      return start(request.intArgument(0), "");
    }
    return locate(request.intArgument(0), request.path(), (flags & AT_SYMLINK_NOFOLLOW) == 0)
        .existing();
  }

  int openat(SyscallRequest request) throws IOException {
    int flags = request.intArgument(2);
    ErrnoException.require((flags & OpenFile.O_TMPFILE) == 0, ErrnoException.EOPNOTSUPP);
    int descriptor = descriptors.lowestFree(0);
    boolean creating = (flags & OpenFile.O_CREAT) != 0;
    boolean exclusive = creating && (flags & OpenFile.O_EXCL) != 0;
    DirectoryEntry entry =
        locate(
            request.intArgument(0),
            request.path(),
            !exclusive && (flags & OpenFile.O_NOFOLLOW) == 0);
    OpenFile file;
    if (exclusive || (creating && entry.node() == null)) {
      ErrnoException.require(!request.path().endsWith("/"), ErrnoException.EISDIR);
      file =
          new OpenRegularFile(
              editor.create(entry, FileNode.Kind.FILE, request.intArgument(3) & ~umask), flags);
    } else {
      file = open(entry.existing(), flags);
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
      case FILE -> openRegularFile(node, flags, writing);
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

  private OpenRegularFile openRegularFile(FileNode node, int flags, boolean writing)
      throws IOException {
    if (writing) {
      editor.beginWriting(node);
    }
    if ((flags & OpenFile.O_TRUNC) != 0) {
      node.truncate(0);
    }
    return new OpenRegularFile(node, flags);
  }

  void truncate(SyscallRequest request) throws IOException {
    FileNode node = locate(AT_FDCWD, request.path(), true).existing();
    ErrnoException.require(
        node.kind() == FileNode.Kind.FILE,
        node.kind() == FileNode.Kind.FOLDER ? ErrnoException.EISDIR : ErrnoException.EINVAL);
    editor.beginWriting(node);
    node.truncate(request.offset(1));
  }

  void mkdirat(SyscallRequest request) throws IOException {
    editor.create(
        locate(request.intArgument(0), request.path(), false),
        FileNode.Kind.FOLDER,
        request.intArgument(2) & ~umask);
  }

  void symlinkat(SyscallRequest request) throws IOException {
    editor.link(locate(request.intArgument(1), request.secondPath(), false), request.path());
  }

  void unlinkat(SyscallRequest request) throws IOException {
    editor.remove(
        locate(request.intArgument(0), request.path(), false),
        (request.intArgument(2) & AT_REMOVEDIR) != 0);
  }

  void renameat(SyscallRequest request, int flags) throws IOException {
    ErrnoException.require((flags & ~RENAME_NOREPLACE) == 0, ErrnoException.EINVAL);
    DirectoryEntry from = locate(request.intArgument(0), request.path(), false);
    DirectoryEntry to = locate(request.intArgument(2), request.secondPath(), false);
    ErrnoException.require(flags == 0 || to.node() == null, ErrnoException.EEXIST);
    editor.rename(from, to);
  }

  byte[] readlinkat(SyscallRequest request) throws IOException {
    FileNode node = nodeAt(request, AT_SYMLINK_NOFOLLOW);
    ErrnoException.require(node.kind() == FileNode.Kind.LINK, ErrnoException.EINVAL);
    byte[] target = node.target().getBytes(UTF_8);
    return Arrays.copyOf(target, Math.min(target.length, request.maxBytes()));
  }

  void faccessat(SyscallRequest request) throws IOException {
    ErrnoException.require((request.intArgument(2) & ~7) == 0, ErrnoException.EINVAL);
    nodeAt(request, 0).require(request.intArgument(2));
  }

  void chmod(FileNode node, int mode) throws IOException {
    editor.chmod(node, mode);
  }

  /** Stores only the modification time. */
  void utimensat(SyscallRequest request) throws IOException {
    FileNode node =
        nodeAt(request, request.intArgument(3) | (request.argument(1) == 0 ? AT_EMPTY_PATH : 0));
    long[] times = request.secondAsLongs(4);
    if (times.length == 0 || times[3] == UTIME_NOW) {
      editor.setModified(node, Instant.now());
    } else if (times[3] != UTIME_OMIT) {
      ErrnoException.require(times[3] >= 0 && times[3] < 1_000_000_000, ErrnoException.EINVAL);
      editor.setModified(
          node, Instant.ofEpochSecond(Math.max(0, Math.min(times[2], 1L << 33)), times[3]));
    }
  }

  void chdir(SyscallRequest request) throws IOException {
    enter(locate(AT_FDCWD, request.path(), true).existing());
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
