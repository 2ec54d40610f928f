package aegis.spi;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A host file or folder that the tool sees, at the same path. The path had no symbolic link in it
 * when the host resolved it. If it has one now, something swapped it in, and the rung must refuse.
 */
public final class FileGrant {
  private final String path;
  private final boolean directory;
  private final boolean writable;
  private final boolean system;

  private FileGrant(String path, boolean directory, boolean writable, boolean system) {
    this.path = requireNonNull(path);
    this.directory = directory;
    this.writable = writable;
    this.system = system;
  }

  /** Returns a grant to read. */
  public static FileGrant read(String path, boolean directory) {
    return new FileGrant(path, directory, false, false);
  }

  /** Returns a grant to read and write. */
  public static FileGrant write(String path, boolean directory) {
    return new FileGrant(path, directory, true, false);
  }

  /** Returns a grant to read a part of the system that every tool sees. */
  public static FileGrant system(String path, boolean directory) {
    return new FileGrant(path, directory, false, true);
  }

  /** Returns the absolute path. */
  public String path() {
    return path;
  }

  /** Tells whether it is a folder. */
  public boolean isDirectory() {
    return directory;
  }

  /** Tells whether the tool may change it. */
  public boolean isWritable() {
    return writable;
  }

  /** Tells whether it is one of the system's programs, libraries or settings. */
  public boolean isSystem() {
    return system;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FileGrant that
        && path.equals(that.path)
        && directory == that.directory
        && writable == that.writable
        && system == that.system;
  }

  @Override
  public int hashCode() {
    return Objects.hash(path, directory, writable, system);
  }

  @Override
  public String toString() {
    return (writable ? "write " : "read ") + path;
  }
}
