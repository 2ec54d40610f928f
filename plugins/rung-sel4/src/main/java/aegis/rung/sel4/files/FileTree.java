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
  /** The names in /dev of descriptors 0, 1 and 2. */
  public static final List<String> STREAMS = List.of("stdin", "stdout", "stderr");

  private static final List<String> DEVICES = List.of("null", "zero", "full", "random", "urandom");
  private static final long DEFAULT_DISK_BYTES = 8L << 30;
  private static final int MAX_LINKS = 40;
  private static final int NAME_MAX = 255;

  private final StagingStore store;
  private final Volume rootVolume;
  private final WriteJournal journal;
  private final TreeEditor editor;
  private FileNode root;

  private FileTree(StagingStore store) {
    this.store = store;
    rootVolume = new Volume(Volume.Access.READ, store);
    journal = new WriteJournal(store);
    editor = new TreeEditor(journal, store);
    root = new FileNode(rootVolume, FileNode.Kind.FOLDER, 0755, "");
  }

  /** Builds the tree for a spec. Copies of changed files are stored under {@code cache}. */
  public static FileTree of(SandboxSpec spec, Path cache) throws IOException {
    FileTree tree =
        new FileTree(new StagingStore(cache, spec.limits().memory().orElse(DEFAULT_DISK_BYTES)));
    tree.addPrivate("/tmp");
    for (FileGrant grant : spec.files()) {
      Volume volume =
          new Volume(grant.isWritable() ? Volume.Access.STAGED : Volume.Access.READ, tree.store);
      tree.mount(grant.path(), new FileNode(volume, HostFile.at(grant.path())));
    }
    tree.addPrivate(spec.home());
    for (String name : Stream.concat(DEVICES.stream(), STREAMS.stream()).toList()) {
      tree.mount("/dev/" + name, new FileNode(tree.rootVolume, FileNode.Kind.DEVICE, 0666, ""));
    }
    for (Map.Entry<String, String> link : spec.links().entrySet()) {
      tree.mount(
          link.getKey(), new FileNode(tree.rootVolume, FileNode.Kind.LINK, 0777, link.getValue()));
    }
    tree.createFolders(Path.of(spec.workingDirectory()), false);
    return tree;
  }

  private void addPrivate(String path) throws IOException {
    mount(
        path,
        new FileNode(new Volume(Volume.Access.PRIVATE, store), FileNode.Kind.FOLDER, 0777, ""));
  }

  private void mount(String name, FileNode node) throws IOException {
    Path path = Path.of(name);
    Path parent = path.getParent();
    node.markImmovable();
    if (parent == null) {
      root = node;
    } else {
      createFolders(parent, true).addChild(String.valueOf(path.getFileName()), node);
    }
  }

  /**
   * Returns the folder at a path, creating any that are missing. Those are read-only, so that a
   * write to them fails instead of being silently lost.
   */
  private FileNode createFolders(Path folder, boolean immovable) throws IOException {
    FileNode node = root;
    for (Path name : folder) {
      FileNode next = node.child(name.toString());
      if (next == null || next.kind() != FileNode.Kind.FOLDER) {
        next = new FileNode(rootVolume, FileNode.Kind.FOLDER, 0755, "");
        next.markImmovable();
        node.addChild(name.toString(), next);
      } else if (immovable) {
        next.markImmovable();
      }
      node = next;
    }
    return node;
  }

  public FileNode root() {
    return root;
  }

  /** Returns a node that supplies the attributes of a pipe. */
  public FileNode pipe() {
    return new FileNode(rootVolume, FileNode.Kind.SPECIAL, 0600, "");
  }

  public TreeEditor editor() {
    return editor;
  }

  public FileNode find(FileNode start, String path, boolean follow) throws IOException {
    return locate(start, path, follow).existing();
  }

  /** Resolves a path as Linux does. A link in the last component is followed if {@code follow}. */
  public DirectoryEntry locate(FileNode start, String path, boolean follow) throws IOException {
    ErrnoException.require(!path.isEmpty(), ErrnoException.ENOENT);
    boolean mustBeFolder = path.endsWith("/");
    Deque<String> names = new ArrayDeque<>();
    DirectoryEntry entry = pushNames(start, path, names);
    for (int links = 0; !names.isEmpty(); ) {
      entry = lookUp(entry.existing(), names.pop());
      FileNode node = entry.node();
      if (node != null
          && node.kind() == FileNode.Kind.LINK
          && (follow || mustBeFolder || !names.isEmpty())) {
        ErrnoException.require(++links <= MAX_LINKS, ErrnoException.ELOOP);
        entry = pushNames(entry.folder(), node.target(), names);
      }
    }
    ErrnoException.require(
        !mustBeFolder || entry.node() == null || entry.existing().kind() == FileNode.Kind.FOLDER,
        ErrnoException.ENOTDIR);
    return entry;
  }

  /**
   * Puts a path's components before the unresolved ones, and returns the folder where it starts.
   */
  private DirectoryEntry pushNames(FileNode start, String path, Deque<String> names) {
    String[] parts = path.split("/", -1);
    for (int i = parts.length - 1; i >= 0; i--) {
      if (!parts[i].isEmpty()) {
        names.push(parts[i]);
      }
    }
    FileNode folder = path.startsWith("/") ? root : start;
    return new DirectoryEntry(folder, ".", folder);
  }

  private static DirectoryEntry lookUp(FileNode folder, String name) throws IOException {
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
