package aegis.images.unpack;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import aegis.images.format.ImageException;
import aegis.images.unpack.LayerEntry.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Builds an image's root from its unpacked layers. Each file is a hard link to the layer's own, so
 * images share their layers' space. The kernel is never given a path with a symbolic link in it:
 * each link is resolved here, as it would be inside the image.
 */
public final class RootBuilder {
  private static final int MAX_LINKS = 40;
  private static final int OWNER_RIGHTS = 0700;
  private static final int DEFAULT_FOLDER_MODE = 0755;
  private static final long MAX_CLOSED_CHARACTERS = 32 << 20;

  private final Path root;
  private final UnpackBudget budget;

  /**
   * The modes of the folders that are to be closed to their owner, by real path. They come last.
   */
  private final NavigableMap<String, Integer> closedFolders = new TreeMap<>();

  private long closedCharacters;

  /** The folder that was last resolved, which most entries share with the one before. */
  private @Nullable String lastFolder;

  private Path lastResolved;

  /** Makes the root, whose path must have no link in it. */
  public RootBuilder(Path root, UnpackBudget budget) throws IOException {
    this.root = Files.createDirectory(root);
    this.budget = budget;
    lastResolved = root;
    Trees.setMode(root, DEFAULT_FOLDER_MODE);
  }

  /** Applies the next layer. Its whiteouts come first, since they concern only lower layers. */
  public void apply(Path layer) throws IOException {
    LayerEntry.forEach(layer, this::removeLower);
    LayerEntry.forEach(layer, entry -> add(entry, layer));
    LayerEntry.forEach(layer, this::setFolderTime);
  }

  /** Returns the real path, inside the image, of a folder. It is made if it is missing. */
  public String makeFolder(String path) throws IOException {
    return "/" + root.relativize(resolve(LayerEntry.checkedText(path)));
  }

  /** Sets the modes that would have been in the way, inner folders first. */
  public void finish() throws IOException {
    for (Map.Entry<String, Integer> folder : closedFolders.descendingMap().entrySet()) {
      Trees.setMode(Path.of(folder.getKey()), folder.getValue());
    }
  }

  private void removeLower(LayerEntry entry) throws IOException {
    Path path = root.resolve(entry.path());
    if (entry.kind() == Kind.WHITEOUT && isRealFolder(requireNonNull(path.getParent()))) {
      remove(path);
    } else if (entry.kind() == Kind.OPAQUE && isRealFolder(path)) {
      forgetInside(path);
      Trees.empty(path);
    }
  }

  /** Tells whether a path leads to a folder through no link. */
  private boolean isRealFolder(Path path) {
    Path reached = root;
    for (int index = root.getNameCount(); index < path.getNameCount(); index++) {
      reached = reached.resolve(path.getName(index));
      if (!Files.isDirectory(reached, NOFOLLOW_LINKS)) {
        return false;
      }
    }
    return true;
  }

  private void add(LayerEntry entry, Path layer) throws IOException {
    budget.addEntry(entry.size());
    if (entry.kind() == Kind.WHITEOUT || entry.kind() == Kind.OPAQUE || entry.path().isEmpty()) {
      return;
    }
    Path path = place(entry.path());
    if (entry.kind() == Kind.HARD_LINK && linkedFile(entry).equals(path)) {
      return;
    }
    Optional<BasicFileAttributes> old = Trees.examine(path);
    boolean merges =
        entry.kind() == Kind.FOLDER && old.filter(BasicFileAttributes::isDirectory).isPresent();
    if (old.isPresent() && !merges) {
      remove(path);
    }
    switch (entry.kind()) {
      case FOLDER -> setFolderMode(merges ? path : Files.createDirectory(path), entry.mode());
      case SYMBOLIC_LINK -> Files.createSymbolicLink(path, Path.of(entry.target()));
      case FILE -> Files.createLink(path, layer.resolve(entry.target()));
      case HARD_LINK -> Files.createLink(path, linkedFile(entry));
      default -> {}
    }
  }

  private Path linkedFile(LayerEntry link) throws IOException {
    Path source = place(link.target());
    if (Trees.examine(source).filter(file -> !file.isDirectory()).isEmpty()) {
      throw ImageException.refusing(
          "%s is a hard link to %s, which is no file of the image"
              .formatted(ImageException.quote(link.path()), ImageException.quote(link.target())));
    }
    return source;
  }

  private void setFolderMode(Path folder, int mode) throws IOException {
    Trees.setMode(folder, mode | OWNER_RIGHTS);
    String key = folder.toString();
    if ((mode & OWNER_RIGHTS) == OWNER_RIGHTS) {
      closedFolders.remove(key);
    } else if (closedFolders.put(key, mode) == null) {
      closedCharacters += key.length();
      if (closedCharacters > MAX_CLOSED_CHARACTERS) {
        throw ImageException.refusing("the paths of its read-only folders take more than 32MiB");
      }
    }
  }

  private void setFolderTime(LayerEntry entry) throws IOException {
    if (entry.kind() == Kind.FOLDER && isRealFolder(root.resolve(entry.path()))) {
      Files.setLastModifiedTime(root.resolve(entry.path()), FileTime.fromMillis(entry.modified()));
    }
  }

  private void remove(Path path) throws IOException {
    forgetInside(path);
    closedFolders.remove(path.toString());
    Trees.remove(path);
  }

  private void forgetInside(Path folder) {
    lastFolder = null;
    // The character 0 follows the slash.
    closedFolders.subMap(folder + "/", folder + "0").clear();
  }

  /** Returns where an entry goes: its last name, in the real folder that the others lead to. */
  private Path place(String path) throws IOException {
    int nameStart = path.lastIndexOf('/') + 1;
    String folder = path.substring(0, nameStart);
    if (!folder.equals(lastFolder)) {
      lastResolved = resolve(folder);
      lastFolder = folder;
    }
    return lastResolved.resolve(path.substring(nameStart));
  }

  /** Follows a path as a process whose root is the image would, and makes the missing folders. */
  private Path resolve(String folder) throws IOException {
    Deque<String> names = new ArrayDeque<>(List.of(folder.split("/", -1)));
    Path reached = root;
    int links = 0;
    while (!names.isEmpty()) {
      String name = names.pop();
      if (name.equals("..")) {
        reached = reached.equals(root) ? root : requireNonNull(reached.getParent());
      } else if (!name.isEmpty() && !name.equals(".")) {
        Path next = reached.resolve(name);
        BasicFileAttributes found = Trees.examine(next).orElse(null);
        if (found == null) {
          budget.addEntry(0);
          LayerEntry.checkedText(root.relativize(next).toString());
          Trees.setMode(Files.createDirectory(next), DEFAULT_FOLDER_MODE);
          reached = next;
        } else if (found.isDirectory()) {
          reached = next;
        } else if (found.isSymbolicLink() && ++links <= MAX_LINKS) {
          Path target = Files.readSymbolicLink(next);
          for (int index = target.getNameCount() - 1; index >= 0; index--) {
            names.push(target.getName(index).toString());
          }
          reached = target.isAbsolute() ? root : reached;
        } else {
          throw ImageException.refusing(
              "the path "
                  + ImageException.quote(folder)
                  + " leads through a file, or a loop of links");
        }
      }
    }
    return reached;
  }
}
