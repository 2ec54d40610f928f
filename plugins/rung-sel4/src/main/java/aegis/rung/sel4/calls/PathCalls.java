package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.linux.Self;
import aegis.rung.sel4.files.Edits;
import aegis.rung.sel4.files.Errno;
import aegis.rung.sel4.files.Node;
import aegis.rung.sel4.files.Place;
import aegis.rung.sel4.files.Tree;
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

  private final Tree tree;
  private final Edits edits;
  private final Descriptors descriptors;
  private Node directory;
  private int umask = Self.umask();

  PathCalls(Tree tree, Descriptors descriptors, Node directory) {
    this.tree = tree;
    this.edits = tree.edits();
    this.descriptors = descriptors;
    this.directory = directory;
  }

  private Node start(int descriptor, String path) throws Errno {
    return descriptor == AT_FDCWD || path.startsWith("/")
        ? directory
        : descriptors.get(descriptor).node();
  }

  private Place place(int descriptor, String path, boolean follow) throws IOException {
    return tree.locate(start(descriptor, path), path, follow);
  }

  /** Finds what a descriptor and a path name, which are the first two arguments. */
  Node nodeAt(Request r, int flags) throws IOException {
    if (r.path().isEmpty() && (flags & AT_EMPTY_PATH) != 0) {
      return start(r.integer(0), "");
    }
    return place(r.integer(0), r.path(), (flags & AT_SYMLINK_NOFOLLOW) == 0).existing();
  }

  int openat(Request r) throws IOException {
    int flags = r.integer(2);
    Errno.require((flags & OpenFile.O_TMPFILE) == 0, Errno.EOPNOTSUPP);
    int descriptor = descriptors.free(0);
    boolean creating = (flags & OpenFile.O_CREAT) != 0;
    boolean exclusive = creating && (flags & OpenFile.O_EXCL) != 0;
    Place place = place(r.integer(0), r.path(), !exclusive && (flags & OpenFile.O_NOFOLLOW) == 0);
    OpenFile file;
    if (exclusive || (creating && place.node() == null)) {
      Errno.require(!r.path().endsWith("/"), Errno.EISDIR);
      file = new OpenData(edits.create(place, Node.Kind.FILE, r.integer(3) & ~umask), flags);
    } else {
      file = open(place.existing(), flags);
    }
    return descriptors.put(descriptor, file, flags);
  }

  private OpenFile open(Node node, int flags) throws IOException {
    Errno.require(
        (flags & OpenFile.O_DIRECTORY) == 0 || node.kind() == Node.Kind.FOLDER, Errno.ENOTDIR);
    int access = flags & OpenFile.O_ACCMODE;
    boolean writing = access != OpenFile.O_RDONLY || (flags & OpenFile.O_TRUNC) != 0;
    if (access != OpenFile.O_WRONLY) {
      node.require(Node.READ);
    }
    return switch (node.kind()) {
      case FILE -> openData(node, flags, writing);
      case FOLDER -> {
        Errno.require(!writing, Errno.EISDIR);
        yield new OpenFolder(node, flags);
      }
      case DEVICE ->
          Tree.STREAMS.contains(node.name())
              ? descriptors.get(Tree.STREAMS.indexOf(node.name()))
              : new OpenDevice(node, flags);
      case LINK -> throw new Errno(Errno.ELOOP);
      case SPECIAL -> throw new Errno(Errno.EACCES);
    };
  }

  private OpenData openData(Node node, int flags, boolean writing) throws IOException {
    if (writing) {
      edits.beginWriting(node);
    }
    if ((flags & OpenFile.O_TRUNC) != 0) {
      node.truncate(0);
    }
    return new OpenData(node, flags);
  }

  void truncate(Request r) throws IOException {
    Node node = place(AT_FDCWD, r.path(), true).existing();
    Errno.require(
        node.kind() == Node.Kind.FILE,
        node.kind() == Node.Kind.FOLDER ? Errno.EISDIR : Errno.EINVAL);
    edits.beginWriting(node);
    node.truncate(r.offset(1));
  }

  void mkdirat(Request r) throws IOException {
    edits.create(place(r.integer(0), r.path(), false), Node.Kind.FOLDER, r.integer(2) & ~umask);
  }

  void symlinkat(Request r) throws IOException {
    edits.link(place(r.integer(1), r.secondPath(), false), r.path());
  }

  void unlinkat(Request r) throws IOException {
    edits.remove(place(r.integer(0), r.path(), false), (r.integer(2) & AT_REMOVEDIR) != 0);
  }

  void renameat(Request r, int flags) throws IOException {
    Errno.require((flags & ~RENAME_NOREPLACE) == 0, Errno.EINVAL);
    Place from = place(r.integer(0), r.path(), false);
    Place to = place(r.integer(2), r.secondPath(), false);
    Errno.require(flags == 0 || to.node() == null, Errno.EEXIST);
    edits.rename(from, to);
  }

  byte[] readlinkat(Request r) throws IOException {
    Node node = nodeAt(r, AT_SYMLINK_NOFOLLOW);
    Errno.require(node.kind() == Node.Kind.LINK, Errno.EINVAL);
    byte[] target = node.target().getBytes(UTF_8);
    return Arrays.copyOf(target, Math.min(target.length, r.room()));
  }

  void faccessat(Request r) throws IOException {
    Errno.require((r.integer(2) & ~7) == 0, Errno.EINVAL);
    nodeAt(r, 0).require(r.integer(2));
  }

  void chmod(Node node, int mode) throws IOException {
    edits.chmod(node, mode);
  }

  /** Only the time of the last change is kept. */
  void utimensat(Request r) throws IOException {
    Node node = nodeAt(r, r.integer(3) | (r.word(1) == 0 ? AT_EMPTY_PATH : 0));
    long[] times = r.secondAsWords(4);
    if (times.length == 0 || times[3] == UTIME_NOW) {
      edits.setModified(node, Instant.now());
    } else if (times[3] != UTIME_OMIT) {
      Errno.require(times[3] >= 0 && times[3] < 1_000_000_000, Errno.EINVAL);
      edits.setModified(
          node, Instant.ofEpochSecond(Math.max(0, Math.min(times[2], 1L << 33)), times[3]));
    }
  }

  void chdir(Request r) throws IOException {
    enter(place(AT_FDCWD, r.path(), true).existing());
  }

  void enter(Node folder) throws Errno {
    Errno.require(folder.kind() == Node.Kind.FOLDER, Errno.ENOTDIR);
    folder.require(Node.EXECUTE);
    directory = folder;
  }

  byte[] getcwd() throws Errno {
    return (directory.path() + "\0").getBytes(UTF_8);
  }

  int umask(int mask) {
    int before = umask;
    umask = mask & 0777;
    return before;
  }
}
