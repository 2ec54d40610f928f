package aegis.rung.sel4.files;

import org.jspecify.annotations.Nullable;

/**
 * Where a path leads: a name in a folder, and the node there, if any. The name may be a dot or two.
 */
public record DirectoryEntry(FileNode folder, String name, @Nullable FileNode node) {
  public FileNode existing() throws ErrnoException {
    if (node == null) {
      throw new ErrnoException(ErrnoException.ENOENT);
    }
    return node;
  }

  String path() throws ErrnoException {
    String above = folder.path();
    return (above.equals("/") ? "" : above) + "/" + name;
  }
}
