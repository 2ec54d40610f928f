package aegis.rung.sel4.files;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Makes all of a tool's changes to its tree. Each method first applies Linux's checks, so that the
 * commit is not refused later. It then records the change in the journal, and only then changes the
 * node.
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
  public FileNode create(DirectoryEntry entry, FileNode.Kind kind, int permissions)
      throws IOException {
    return add(entry, new FileNode(entry.folder().volume(), kind, permissions, ""));
  }

  public void link(DirectoryEntry entry, String target) throws IOException {
    ErrnoException.require(!target.isEmpty(), ErrnoException.ENOENT);
    add(
        entry,
        new FileNode(
            entry.folder().volume(), FileNode.Kind.LINK, 0777, Path.of(target).toString()));
  }

  private FileNode add(DirectoryEntry entry, FileNode node) throws IOException {
    ErrnoException.require(entry.node() == null, ErrnoException.EEXIST);
    requireWritableFolder(entry.folder());
    store.reserveHeap(entry.name() + node.target());
    journal.created(entry, node);
    entry.folder().addChild(entry.name(), node);
    entry.folder().touch();
    return node;
  }

  /** Checks that the file is writable, and records that its content may change. */
  public void beginWriting(FileNode file) throws IOException {
    file.require(FileNode.WRITE);
    journal.written(file);
  }

  public void remove(DirectoryEntry entry, boolean folder) throws IOException {
    FileNode node = requireDetachable(entry);
    requireRemovable(node, folder);
    journal.removed(entry);
    discard(node);
  }

  public void rename(DirectoryEntry from, DirectoryEntry to) throws IOException {
    ErrnoException.require(
        from.folder().volume().equals(to.folder().volume()), ErrnoException.EXDEV);
    FileNode node = requireDetachable(from);
    requireWritableFolder(to.folder());
    if (node.equals(to.node())) {
      return;
    }
    boolean folder = node.kind() == FileNode.Kind.FOLDER;
    ErrnoException.require(!to.folder().isWithin(node), ErrnoException.EINVAL);
    if (folder && !from.folder().equals(to.folder())) {
      node.require(FileNode.WRITE);
    }
    FileNode replaced = to.node() == null ? null : requireDetachable(to);
    if (replaced != null) {
      requireRemovable(replaced, folder);
    }
    store.reserveHeap(to.name());
    journal.renamed(from, to);
    store.releaseHeap(from.name());
    if (replaced != null) {
      discard(replaced);
    }
    node.detach();
    to.folder().addChild(to.name(), node);
    to.folder().touch();
  }

  public void chmod(FileNode node, int permissions) throws IOException {
    requireOwnedByTool(node);
    journal.permissionsChanged(node, permissions);
    node.setPermissions(permissions);
  }

  public void setModified(FileNode node, Instant time) throws IOException {
    requireOwnedByTool(node);
    journal.timeChanged(node);
    node.setModified(time);
  }

  private void discard(FileNode node) throws IOException {
    node.remove();
    if (!node.isStaged()) {
      store.releaseHeap(node.name() + node.target());
    }
  }

  private static void requireWritableFolder(FileNode folder) throws ErrnoException {
    ErrnoException.require(!folder.isRemoved(), ErrnoException.ENOENT);
    folder.require(FileNode.WRITE | FileNode.EXECUTE);
  }

  /** Returns the entry's node, or throws if it may not be removed from its folder. */
  private static FileNode requireDetachable(DirectoryEntry entry) throws ErrnoException {
    FileNode node = entry.existing();
    ErrnoException.require(
        !entry.name().equals(".") && !entry.name().equals(".."), ErrnoException.EINVAL);
    requireWritableFolder(entry.folder());
    ErrnoException.require(!node.isImmovable(), ErrnoException.EBUSY);
    ErrnoException.require(
        (entry.folder().mode() & S_ISVTX) == 0
            || node.isOwnedByTool()
            || entry.folder().isOwnedByTool(),
        ErrnoException.EPERM);
    return node;
  }

  private static void requireRemovable(FileNode node, boolean asFolder) throws IOException {
    ErrnoException.require(
        asFolder == (node.kind() == FileNode.Kind.FOLDER),
        asFolder ? ErrnoException.ENOTDIR : ErrnoException.EISDIR);
    ErrnoException.require(!asFolder || node.children().isEmpty(), ErrnoException.ENOTEMPTY);
  }

  private static void requireOwnedByTool(FileNode node) throws ErrnoException {
    ErrnoException.require(node.volume().access() != Volume.Access.READ, ErrnoException.EROFS);
    ErrnoException.require(
        node.isOwnedByTool() && node.kind() != FileNode.Kind.SPECIAL, ErrnoException.EPERM);
  }
}
