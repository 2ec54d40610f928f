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
public final class FileTree implements Closeable {
  /** The devices that stand for the first descriptors, in order. */
  public static final List<String> STREAMS = List.of("stdin", "stdout", "stderr");

  private static final List<String> DEVICES = List.of("null", "zero", "full", "random", "urandom");
  private static final long DISK_WITHOUT_A_LIMIT = 8L << 30;
  private static final int MOST_LINKS = 40;
  private static final int NAME_MAX = 255;

  private final StagingStore store;
  private final Volume frame;
  private final WriteJournal journal;
  private final TreeEditor edits;
  private FileNode root;

  private FileTree(StagingStore store) {
    this.store = store;
    frame = new Volume(Volume.Access.READ, store);
    journal = new WriteJournal(store);
    edits = new TreeEditor(journal, store);
    root = new FileNode(frame, FileNode.Kind.FOLDER, 0755, "");
  }

  /** Takes the folder in which to keep the copies. */
  public static FileTree of(SandboxSpec spec, Path cache) throws IOException {
    FileTree tree =
        new FileTree(new StagingStore(cache, spec.limits().memory().orElse(DISK_WITHOUT_A_LIMIT)));
    tree.addPrivate("/tmp");
    for (FileGrant grant : spec.files()) {
      Volume volume =
          new Volume(grant.isWritable() ? Volume.Access.STAGED : Volume.Access.READ, tree.store);
      tree.mount(grant.path(), new FileNode(volume, HostFile.at(grant.path())));
    }
    tree.addPrivate(spec.home());
    for (String name : Stream.concat(DEVICES.stream(), STREAMS.stream()).toList()) {
      tree.mount("/dev/" + name, new FileNode(tree.frame, FileNode.Kind.DEVICE, 0666, ""));
    }
    for (Map.Entry<String, String> link : spec.links().entrySet()) {
      tree.mount(
          link.getKey(), new FileNode(tree.frame, FileNode.Kind.LINK, 0777, link.getValue()));
    }
    tree.wayTo(Path.of(spec.workingDirectory()), false);
    return tree;
  }

  private void addPrivate(String path) throws IOException {
    mount(
        path,
        new FileNode(new Volume(Volume.Access.PRIVATE, store), FileNode.Kind.FOLDER, 0777, ""));
  }

  private void mount(String name, FileNode node) throws IOException {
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
  private FileNode wayTo(Path folder, boolean fixing) throws IOException {
    FileNode node = root;
    for (Path name : folder) {
      FileNode next = node.child(name.toString());
      if (next == null || next.kind() != FileNode.Kind.FOLDER) {
        next = new FileNode(frame, FileNode.Kind.FOLDER, 0755, "");
        next.fix();
        node.adopt(name.toString(), next);
      } else if (fixing) {
        next.fix();
      }
      node = next;
    }
    return node;
  }

  public FileNode root() {
    return root;
  }

  /** Returns a node for a pipe to show as. */
  public FileNode pipe() {
    return new FileNode(frame, FileNode.Kind.SPECIAL, 0600, "");
  }

  public TreeEditor edits() {
    return edits;
  }

  public FileNode find(FileNode start, String path, boolean follow) throws IOException {
    return locate(start, path, follow).existing();
  }

  /** Resolves a path as Linux does. Takes whether to follow a link at its end. */
  public DirectoryEntry locate(FileNode start, String path, boolean follow) throws IOException {
    ErrnoException.require(!path.isEmpty(), ErrnoException.ENOENT);
    boolean folderWanted = path.endsWith("/");
    Deque<String> names = new ArrayDeque<>();
    DirectoryEntry place = enter(start, path, names);
    for (int links = 0; !names.isEmpty(); ) {
      place = step(place.existing(), names.pop());
      FileNode node = place.node();
      if (node != null
          && node.kind() == FileNode.Kind.LINK
          && (follow || folderWanted || !names.isEmpty())) {
        ErrnoException.require(++links <= MOST_LINKS, ErrnoException.ELOOP);
        place = enter(place.folder(), node.target(), names);
      }
    }
    ErrnoException.require(
        !folderWanted || place.node() == null || place.existing().kind() == FileNode.Kind.FOLDER,
        ErrnoException.ENOTDIR);
    return place;
  }

  /** Puts a path's names before those that are left, and returns where it starts. */
  private DirectoryEntry enter(FileNode start, String path, Deque<String> names) {
    String[] parts = path.split("/", -1);
    for (int i = parts.length - 1; i >= 0; i--) {
      if (!parts[i].isEmpty()) {
        names.push(parts[i]);
      }
    }
    FileNode folder = path.startsWith("/") ? root : start;
    return new DirectoryEntry(folder, ".", folder);
  }

  private static DirectoryEntry step(FileNode folder, String name) throws IOException {
    ErrnoException.require(folder.kind() == FileNode.Kind.FOLDER, ErrnoException.ENOTDIR);
    folder.require(FileNode.EXECUTE);
    ErrnoException.require(name.getBytes(UTF_8).length <= NAME_MAX, ErrnoException.ENAMETOOLONG);
    return switch (name) {
      case "." -> new DirectoryEntry(folder, name, folder);
      case ".." -> new DirectoryEntry(folder, name, folder.parent());
      default -> new DirectoryEntry(folder, name, folder.child(name));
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
