package aegis.rung.sel4.files;

import org.jspecify.annotations.Nullable;

/**
 * Where a path leads: a name in a folder, and the node there, if any. The name may be a dot or two.
 */
public record Place(Node folder, String name, @Nullable Node node) {
  public Node existing() throws Errno {
    if (node == null) {
      throw new Errno(Errno.ENOENT);
    }
    return node;
  }

  String path() throws Errno {
    String above = folder.path();
    return (above.equals("/") ? "" : above) + "/" + name;
  }
}
