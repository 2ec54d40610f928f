package aegis.spi;

import static java.util.Objects.requireNonNull;

/**
 * A folder of the host that keeps what a tool writes at another path, from one sandbox to the next.
 * Only one sandbox at a time uses a volume. Immutable.
 */
public final class Volume {
  /** How the host's folder is used. */
  public enum Kind {
    /**
     * It is one of the tool's private folders, {@link SandboxSpec#home} or {@code /tmp}. Needs
     * {@link Feature#VOLUMES}.
     */
    PRIVATE,

    /**
     * It takes the place of a granted folder, of which it is a copy. Needs {@link
     * Feature#STAGED_FOLDERS}.
     */
    COPY,

    /**
     * It holds the folders {@code upper} and {@code work} of an overlayfs with the option {@code
     * userxattr}, whose lower layer is a granted folder. Needs {@link Feature#STAGED_FOLDERS}.
     */
    OVERLAY,

    /**
     * As {@link #OVERLAY}, with {@link SandboxSpec#imageRoot} as the lower layer, so that the tool
     * can change its root. Its path is {@code /}. Needs {@link Feature#STORED_IMAGES}.
     */
    IMAGE_ROOT
  }

  private final Kind kind;
  private final String path;
  private final String folder;

  private Volume(Kind kind, String path, String folder) {
    this.kind = requireNonNull(kind);
    this.path = requireNonNull(path);
    this.folder = requireNonNull(folder);
  }

  /** Takes a path in the sandbox and a folder of the host, both absolute and with no link. */
  public static Volume of(Kind kind, String path, String folder) {
    return new Volume(kind, path, folder);
  }

  /** Returns how the folder is used. */
  public Kind kind() {
    return kind;
  }

  /** Returns where the tool sees the volume. */
  public String path() {
    return path;
  }

  /** Returns the host's folder. */
  public String folder() {
    return folder;
  }

  @Override
  public String toString() {
    return path + " in " + folder;
  }
}
