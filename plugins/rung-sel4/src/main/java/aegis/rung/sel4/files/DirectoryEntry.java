package aegis.rung.sel4.files;

import org.jspecify.annotations.Nullable;

/**
 * The result of resolving a path: a folder, a name in it, and the node with that name if there is
 * one. The name may be "." or "..".
 */
public record DirectoryEntry(FileNode folder, String name, @Nullable FileNode node) {
  public FileNode existing() throws ErrnoException {
    if (node == null) {
      throw new ErrnoException(ErrnoException.ENOENT);
    }
    return node;
  }

  String path() throws ErrnoException {
    String parent = folder.path();
    return (parent.equals("/") ? "" : parent) + "/" + name;
  }
}
