package aegis.rung.sel4.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A file in the tool's tree. A granted folder's entries are fetched as the tool asks for them. */
public final class FileNode {
  public static final int READ = 4;
  public static final int WRITE = 2;
  public static final int EXECUTE = 1;

  static final int PATH_MAX = 4096;
  private static final int S_IFMT = 0170000;

  /** The file type. */
  public enum Kind {
    FILE(0100000),
    FOLDER(0040000),
    LINK(0120000),
    /** A device that the tree emulates. */
    DEVICE(0020000),
    /** A pipe, socket or device, which shows in listings and cannot be opened. */
    SPECIAL(0010000);

    private final int bits;

    Kind(int bits) {
      this.bits = bits;
    }

    static Kind of(int hostMode) {
      return Stream.of(FILE, FOLDER, LINK)
          .filter(kind -> kind.bits == (hostMode & S_IFMT))
          .findAny()
          .orElse(SPECIAL);
    }
  }

  private final Kind kind;
  private final Volume volume;
  private final @Nullable HostFile origin;
  private final long inode;
  private final String target;
  private final FileContent content;
  private final NavigableMap<String, FileNode> children = new TreeMap<>();

  /**
   * The names already fetched from the host. Each is in {@code children} unless the tool has
   * removed or renamed it.
   */
  private final Set<String> fetched = new HashSet<>();

  private boolean listed;
  private int mode;
  private Instant modified;
  private FileNode parent = this;
  private String name = "";
  private boolean removed;
  private boolean immovable;

  /** Creates a node that does not exist on the host. Only a link has a target. */
  FileNode(Volume volume, Kind kind, int permissions, String target) {
    this(volume, kind, kind.bits | (permissions & 0777), target, Instant.now(), null);
  }

  FileNode(Volume volume, HostFile origin) {
    this(volume, origin.kind(), origin.mode(), origin.target(), origin.modified(), origin);
  }

  private FileNode(
      Volume volume,
      Kind kind,
      int mode,
      String target,
      Instant modified,
      @Nullable HostFile origin) {
    this.volume = volume;
    this.kind = kind;
    this.mode = mode;
    this.target = target;
    this.modified = modified;
    this.origin = origin;
    inode = volume.store().nextSerial();
    content = new FileContent(volume.store(), origin);
  }

  public Kind kind() {
    return kind;
  }

  public long inode() {
    return inode;
  }

  public int mode() {
    return mode;
  }

  public Instant modified() {
    return modified;
  }

  public String target() {
    return target;
  }

  public FileContent content() {
    return content;
  }

  public long size() {
    return kind == Kind.LINK ? target.getBytes(UTF_8).length : content.size();
  }

  public String name() {
    return name;
  }

  /** The root is its own parent. */
  public FileNode parent() {
    return parent;
  }

  public boolean isOwnedByTool() {
    return origin == null || origin.own();
  }

  public boolean isStaged() {
    return volume.access() == Volume.Access.STAGED;
  }

  Volume volume() {
    return volume;
  }

  boolean isRemoved() {
    return removed;
  }

  /** Returns whether this is a grant or an ancestor of one, which cannot be moved or removed. */
  boolean isImmovable() {
    return immovable;
  }

  /** Throws unless the tool has all these rights. */
  public void require(int rights) throws ErrnoException {
    ErrnoException.require(
        (rights & WRITE) == 0 || kind == Kind.DEVICE || volume.access() != Volume.Access.READ,
        ErrnoException.EROFS);
    int granted = origin == null || origin.own() ? mode >> 6 : origin.rights();
    ErrnoException.require((rights & ~granted) == 0, ErrnoException.EACCES);
  }

  /** Returns the node's current absolute path. */
  public String path() throws ErrnoException {
    StringBuilder path = new StringBuilder();
    for (FileNode node = this; !node.name.isEmpty(); node = node.parent) {
      ErrnoException.require(!node.removed, ErrnoException.ENOENT);
      ErrnoException.require(
          path.insert(0, "/" + node.name).length() < PATH_MAX, ErrnoException.ENAMETOOLONG);
    }
    return path.isEmpty() ? "/" : path.toString();
  }

  boolean isWithin(FileNode folder) {
    FileNode node = this;
    while (node.inode != folder.inode && !node.name.isEmpty()) {
      node = node.parent;
    }
    return node.inode == folder.inode;
  }

  @Nullable FileNode child(String entry) throws IOException {
    if (origin != null && !listed && !fetched.contains(entry)) {
      origin.child(entry).ifPresent(found -> addChild(entry, new FileNode(volume, found)));
    }
    return children.get(entry);
  }

  /** Returns a folder's entries, without "." and "..". */
  public NavigableMap<String, FileNode> children() throws IOException {
    if (origin != null && !listed) {
      for (String entry : origin.names()) {
        child(entry);
      }
      listed = true;
    }
    return Collections.unmodifiableNavigableMap(children);
  }

  void addChild(String entry, FileNode child) {
    if (origin != null) {
      fetched.add(entry);
    }
    children.put(entry, child);
    child.parent = this;
    child.name = entry;
  }

  void markImmovable() {
    immovable = true;
  }

  void detach() {
    parent.children.remove(name);
    parent.touch();
  }

  void remove() throws IOException {
    detach();
    removed = true;
    content.remove();
  }

  /** Sets only the rwx bits, so a tool cannot set a set-uid bit. */
  void setPermissions(int permissions) {
    mode = (mode & S_IFMT) | (permissions & 0777);
  }

  void setModified(Instant time) {
    modified = time;
  }

  public void touch() {
    modified = Instant.now();
  }

  /** Sets the file's size. The caller must have called {@link TreeEditor#beginWriting}. */
  public void truncate(long size) throws IOException {
    content.truncate(size);
    touch();
  }
}
