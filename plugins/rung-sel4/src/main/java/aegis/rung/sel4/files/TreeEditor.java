package aegis.rung.sel4.files;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Every way for a tool to change its tree. Each checks as Linux would, so that the commit is not
 * refused later; then has the journal record it; and only then changes a node.
 */
public final class TreeEditor {
  private static final int S_ISVTX = 01000;

  private final WriteJournal journal;
  private final StagingStore store;

  TreeEditor(WriteJournal journal, StagingStore store) {
    this.journal = journal;
    this.store = store;
  }

  /** Makes a file or a folder. */
  public FileNode create(DirectoryEntry place, FileNode.Kind kind, int permissions)
      throws IOException {
    return add(place, new FileNode(place.folder().volume(), kind, permissions, ""));
  }

  public void link(DirectoryEntry place, String target) throws IOException {
    ErrnoException.require(!target.isEmpty(), ErrnoException.ENOENT);
    add(
        place,
        new FileNode(
            place.folder().volume(), FileNode.Kind.LINK, 0777, Path.of(target).toString()));
  }

  private FileNode add(DirectoryEntry place, FileNode node) throws IOException {
    ErrnoException.require(place.node() == null, ErrnoException.EEXIST);
    requireOpen(place.folder());
    store.takeHeap(place.name() + node.target());
    journal.created(place, node);
    place.folder().adopt(place.name(), node);
    place.folder().touch();
    return node;
  }

  /** Allows the file's content to be changed from here on, or throws. */
  public void beginWriting(FileNode file) throws IOException {
    file.require(FileNode.WRITE);
    journal.written(file);
  }

  public void remove(DirectoryEntry place, boolean folder) throws IOException {
    FileNode node = leaving(place);
    requireRemovable(node, folder);
    journal.removed(place);
    discard(node);
  }

  public void rename(DirectoryEntry from, DirectoryEntry to) throws IOException {
    ErrnoException.require(
        from.folder().volume().equals(to.folder().volume()), ErrnoException.EXDEV);
    FileNode node = leaving(from);
    requireOpen(to.folder());
    if (node.equals(to.node())) {
      return;
    }
    boolean folder = node.kind() == FileNode.Kind.FOLDER;
    ErrnoException.require(!to.folder().isWithin(node), ErrnoException.EINVAL);
    if (folder && !from.folder().equals(to.folder())) {
      node.require(FileNode.WRITE);
    }
    FileNode replaced = to.node() == null ? null : leaving(to);
    if (replaced != null) {
      requireRemovable(replaced, folder);
    }
    store.takeHeap(to.name());
    journal.renamed(from, to);
    store.returnHeap(from.name());
    if (replaced != null) {
      discard(replaced);
    }
    node.leaveParent();
    to.folder().adopt(to.name(), node);
    to.folder().touch();
  }

  public void chmod(FileNode node, int permissions) throws IOException {
    requireOwn(node);
    journal.permitted(node, permissions);
    node.setPermissions(permissions);
  }

  public void setModified(FileNode node, Instant time) throws IOException {
    requireOwn(node);
    journal.dated(node);
    node.setModified(time);
  }

  private void discard(FileNode node) throws IOException {
    node.remove();
    if (!node.isStaged()) {
      store.returnHeap(node.name() + node.target());
    }
  }

  private static void requireOpen(FileNode folder) throws ErrnoException {
    ErrnoException.require(!folder.isRemoved(), ErrnoException.ENOENT);
    folder.require(FileNode.WRITE | FileNode.EXECUTE);
  }

  /** Returns the node, if it may be taken out of its folder. */
  private static FileNode leaving(DirectoryEntry place) throws ErrnoException {
    FileNode node = place.existing();
    ErrnoException.require(
        !place.name().equals(".") && !place.name().equals(".."), ErrnoException.EINVAL);
    requireOpen(place.folder());
    ErrnoException.require(!node.isFixed(), ErrnoException.EBUSY);
    ErrnoException.require(
        (place.folder().mode() & S_ISVTX) == 0 || node.isOwn() || place.folder().isOwn(),
        ErrnoException.EPERM);
    return node;
  }

  private static void requireRemovable(FileNode node, boolean asFolder) throws IOException {
    ErrnoException.require(
        asFolder == (node.kind() == FileNode.Kind.FOLDER),
        asFolder ? ErrnoException.ENOTDIR : ErrnoException.EISDIR);
    ErrnoException.require(!asFolder || node.children().isEmpty(), ErrnoException.ENOTEMPTY);
  }

  private static void requireOwn(FileNode node) throws ErrnoException {
    ErrnoException.require(node.volume().access() != Volume.Access.READ, ErrnoException.EROFS);
    ErrnoException.require(
        node.isOwn() && node.kind() != FileNode.Kind.SPECIAL, ErrnoException.EPERM);
  }
}
