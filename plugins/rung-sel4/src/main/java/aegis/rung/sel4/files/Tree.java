package aegis.rung.sel4.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.FileGrant;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * All the files that one tool sees. Its paths are resolved here, never by the host's kernel, so a
 * link or a ".." can lead only to another node of this tree.
 */
public final class Tree implements Closeable {
  /** The devices that stand for the first descriptors, in order. */
  public static final List<String> STREAMS = List.of("stdin", "stdout", "stderr");

  private static final List<String> DEVICES = List.of("null", "zero", "full", "random", "urandom");
  private static final long DISK_WITHOUT_A_LIMIT = 8L << 30;
  private static final int MOST_LINKS = 40;
  private static final int NAME_MAX = 255;

  private final Store store;
  private final Volume frame;
  private final Journal journal;
  private final Edits edits;
  private Node root;

  private Tree(Store store) {
    this.store = store;
    frame = new Volume(Volume.Access.READ, store);
    journal = new Journal(store);
    edits = new Edits(journal, store);
    root = new Node(frame, Node.Kind.FOLDER, 0755, "");
  }

  /** Takes the folder in which to keep the copies. */
  public static Tree of(SandboxSpec spec, Path cache) throws IOException {
    Tree tree = new Tree(new Store(cache, spec.limits().memory().orElse(DISK_WITHOUT_A_LIMIT)));
    tree.addPrivate("/tmp");
    for (FileGrant grant : spec.files()) {
      Volume volume =
          new Volume(grant.isWritable() ? Volume.Access.STAGED : Volume.Access.READ, tree.store);
      tree.mount(grant.path(), new Node(volume, Origin.at(grant.path())));
    }
    tree.addPrivate(spec.home());
    for (String name : Stream.concat(DEVICES.stream(), STREAMS.stream()).toList()) {
      tree.mount("/dev/" + name, new Node(tree.frame, Node.Kind.DEVICE, 0666, ""));
    }
    for (Map.Entry<String, String> link : spec.links().entrySet()) {
      tree.mount(link.getKey(), new Node(tree.frame, Node.Kind.LINK, 0777, link.getValue()));
    }
    tree.wayTo(Path.of(spec.workingDirectory()), false);
    return tree;
  }

  private void addPrivate(String path) throws IOException {
    mount(path, new Node(new Volume(Volume.Access.PRIVATE, store), Node.Kind.FOLDER, 0777, ""));
  }

  private void mount(String name, Node node) throws IOException {
    Path path = Path.of(name);
    Path above = path.getParent();
    node.fix();
    if (above == null) {
      root = node;
    } else {
      wayTo(above, true).adopt(String.valueOf(path.getFileName()), node);
    }
  }

  /**
   * Folders that are made on the way are read-only, so that no write seems to succeed and then
   * vanishes.
   */
  private Node wayTo(Path folder, boolean fixing) throws IOException {
    Node node = root;
    for (Path name : folder) {
      Node next = node.child(name.toString());
      if (next == null || next.kind() != Node.Kind.FOLDER) {
        next = new Node(frame, Node.Kind.FOLDER, 0755, "");
        next.fix();
        node.adopt(name.toString(), next);
      } else if (fixing) {
        next.fix();
      }
      node = next;
    }
    return node;
  }

  public Node root() {
    return root;
  }

  /** Returns a node for a pipe to show as. */
  public Node pipe() {
    return new Node(frame, Node.Kind.SPECIAL, 0600, "");
  }

  public Edits edits() {
    return edits;
  }

  public Node find(Node start, String path, boolean follow) throws IOException {
    return locate(start, path, follow).existing();
  }

  /** Resolves a path as Linux does. Takes whether to follow a link at its end. */
  public Place locate(Node start, String path, boolean follow) throws IOException {
    Errno.require(!path.isEmpty(), Errno.ENOENT);
    boolean folderWanted = path.endsWith("/");
    Deque<String> names = new ArrayDeque<>();
    Place place = enter(start, path, names);
    for (int links = 0; !names.isEmpty(); ) {
      place = step(place.existing(), names.pop());
      Node node = place.node();
      if (node != null
          && node.kind() == Node.Kind.LINK
          && (follow || folderWanted || !names.isEmpty())) {
        Errno.require(++links <= MOST_LINKS, Errno.ELOOP);
        place = enter(place.folder(), node.target(), names);
      }
    }
    Errno.require(
        !folderWanted || place.node() == null || place.existing().kind() == Node.Kind.FOLDER,
        Errno.ENOTDIR);
    return place;
  }

  /** Puts a path's names before those that are left, and returns where it starts. */
  private Place enter(Node start, String path, Deque<String> names) {
    String[] parts = path.split("/", -1);
    for (int i = parts.length - 1; i >= 0; i--) {
      if (!parts[i].isEmpty()) {
        names.push(parts[i]);
      }
    }
    Node folder = path.startsWith("/") ? root : start;
    return new Place(folder, ".", folder);
  }

  private static Place step(Node folder, String name) throws IOException {
    Errno.require(folder.kind() == Node.Kind.FOLDER, Errno.ENOTDIR);
    folder.require(Node.EXECUTE);
    Errno.require(name.getBytes(UTF_8).length <= NAME_MAX, Errno.ENAMETOOLONG);
    return switch (name) {
      case "." -> new Place(folder, name, folder);
      case ".." -> new Place(folder, name, folder.parent());
      default -> new Place(folder, name, folder.child(name));
    };
  }

  /** Applies to the host's files what the tool did in its write grants. */
  public void commit() throws RungException {
    journal.replay();
  }

  @Override
  public void close() throws IOException {
    store.close();
  }
}
