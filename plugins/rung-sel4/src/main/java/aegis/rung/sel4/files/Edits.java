package aegis.rung.sel4.files;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Every way for a tool to change its tree. Each checks as Linux would, so that the commit is not
 * refused later; then has the journal record it; and only then changes a node.
 */
public final class Edits {
  private static final int S_ISVTX = 01000;

  private final Journal journal;
  private final Store store;

  Edits(Journal journal, Store store) {
    this.journal = journal;
    this.store = store;
  }

  /** Makes a file or a folder. */
  public Node create(Place place, Node.Kind kind, int permissions) throws IOException {
    return add(place, new Node(place.folder().volume(), kind, permissions, ""));
  }

  public void link(Place place, String target) throws IOException {
    Errno.require(!target.isEmpty(), Errno.ENOENT);
    add(place, new Node(place.folder().volume(), Node.Kind.LINK, 0777, Path.of(target).toString()));
  }

  private Node add(Place place, Node node) throws IOException {
    Errno.require(place.node() == null, Errno.EEXIST);
    requireOpen(place.folder());
    store.takeHeap(place.name() + node.target());
    journal.created(place, node);
    place.folder().adopt(place.name(), node);
    place.folder().touch();
    return node;
  }

  /** Allows the file's content to be changed from here on, or throws. */
  public void beginWriting(Node file) throws IOException {
    file.require(Node.WRITE);
    journal.written(file);
  }

  public void remove(Place place, boolean folder) throws IOException {
    Node node = leaving(place);
    requireRemovable(node, folder);
    journal.removed(place);
    discard(node);
  }

  public void rename(Place from, Place to) throws IOException {
    Errno.require(from.folder().volume().equals(to.folder().volume()), Errno.EXDEV);
    Node node = leaving(from);
    requireOpen(to.folder());
    if (node.equals(to.node())) {
      return;
    }
    boolean folder = node.kind() == Node.Kind.FOLDER;
    Errno.require(!to.folder().isWithin(node), Errno.EINVAL);
    if (folder && !from.folder().equals(to.folder())) {
      node.require(Node.WRITE);
    }
    Node replaced = to.node() == null ? null : leaving(to);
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

  public void chmod(Node node, int permissions) throws IOException {
    requireOwn(node);
    journal.permitted(node, permissions);
    node.setPermissions(permissions);
  }

  public void setModified(Node node, Instant time) throws IOException {
    requireOwn(node);
    journal.dated(node);
    node.setModified(time);
  }

  private void discard(Node node) throws IOException {
    node.remove();
    if (!node.isStaged()) {
      store.returnHeap(node.name() + node.target());
    }
  }

  private static void requireOpen(Node folder) throws Errno {
    Errno.require(!folder.isRemoved(), Errno.ENOENT);
    folder.require(Node.WRITE | Node.EXECUTE);
  }

  /** Returns the node, if it may be taken out of its folder. */
  private static Node leaving(Place place) throws Errno {
    Node node = place.existing();
    Errno.require(!place.name().equals(".") && !place.name().equals(".."), Errno.EINVAL);
    requireOpen(place.folder());
    Errno.require(!node.isFixed(), Errno.EBUSY);
    Errno.require(
        (place.folder().mode() & S_ISVTX) == 0 || node.isOwn() || place.folder().isOwn(),
        Errno.EPERM);
    return node;
  }

  private static void requireRemovable(Node node, boolean asFolder) throws IOException {
    Errno.require(
        asFolder == (node.kind() == Node.Kind.FOLDER), asFolder ? Errno.ENOTDIR : Errno.EISDIR);
    Errno.require(!asFolder || node.children().isEmpty(), Errno.ENOTEMPTY);
  }

  private static void requireOwn(Node node) throws Errno {
    Errno.require(node.volume().access() != Volume.Access.READ, Errno.EROFS);
    Errno.require(node.isOwn() && node.kind() != Node.Kind.SPECIAL, Errno.EPERM);
  }
}
