package aegis.rung.sel4.files;

import aegis.linux.CurrentProcess;
import aegis.linux.PinnedFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The attributes of a host file when the tool first looked it up. Other processes may change the
 * folder, so every access uses a path that contains no symbolic link.
 *
 * @param mode the permission bits and the file type bits
 * @param own whether the current user owns the file
 * @param rights the access that this user has without capabilities; set only if {@code own} is
 *     false
 */
record HostFile(
    String path,
    int mode,
    boolean own,
    int rights,
    long device,
    long size,
    Instant modified,
    String target) {
  private static final String ATTRIBUTES = "unix:mode,uid,gid,dev,size,lastModifiedTime";

  /**
   * These are hidden, because their files describe the JVM that reads them or the host's kernel.
   */
  private static final Set<String> KERNEL_FILE_SYSTEMS =
      Set.of(
          "proc",
          "sysfs",
          "cgroup",
          "cgroup2",
          "devtmpfs",
          "devpts",
          "debugfs",
          "tracefs",
          "securityfs");

  /** Reads the attributes of a granted path. */
  static HostFile at(String path) throws IOException {
    try (PinnedFile file = PinnedFile.at(path)) {
      HostFile origin = of(path, file.path());
      if (origin.kind() == FileNode.Kind.SPECIAL
          || (origin.kind() == FileNode.Kind.FOLDER && origin.isOnKernelFileSystem())) {
        throw new IOException(path + " is not an ordinary file or folder, so it cannot be copied");
      }
      return origin;
    }
  }

  private static HostFile of(String path, Path pinnedPath, LinkOption... options)
      throws IOException {
    Map<String, Object> found = Files.readAttributes(pinnedPath, ATTRIBUTES, options);
    int mode = (int) number(found, "mode");
    boolean own = number(found, "uid") == CurrentProcess.uid();
    int rights = 0;
    if (!own && CurrentProcess.uid() == 0) {
      rights = (number(found, "gid") == CurrentProcess.gid() ? mode >> 3 : mode) & 7;
    } else if (!own) {
      rights =
          (Files.isReadable(pinnedPath) ? FileNode.READ : 0)
              | (Files.isWritable(pinnedPath) ? FileNode.WRITE : 0)
              | (Files.isExecutable(pinnedPath) ? FileNode.EXECUTE : 0);
    }
    String target =
        FileNode.Kind.of(mode) == FileNode.Kind.LINK
            ? Files.readSymbolicLink(pinnedPath).toString()
            : "";
    Instant modified =
        ((FileTime) Objects.requireNonNull(found.get("lastModifiedTime"))).toInstant();
    return new HostFile(
        path, mode, own, rights, number(found, "dev"), number(found, "size"), modified, target);
  }

  private static long number(Map<String, Object> attributes, String name) {
    Object value = Objects.requireNonNull(attributes.get(name));
    return value instanceof Integer unsigned ? Integer.toUnsignedLong(unsigned) : (Long) value;
  }

  FileNode.Kind kind() {
    return FileNode.Kind.of(mode);
  }

  private boolean isOnKernelFileSystem() throws IOException {
    return KERNEL_FILE_SYSTEMS.contains(Files.getFileStore(Path.of(path)).type());
  }

  /**
   * Reads the attributes of an entry of this folder. The name has no slash and is not "." or "..".
   */
  Optional<HostFile> child(String name) throws IOException {
    try (PinnedFile folder = PinnedFile.at(path)) {
      HostFile child =
          of(
              Path.of(path, name).toString(),
              folder.path().resolve(name),
              LinkOption.NOFOLLOW_LINKS);
      boolean mounted = child.device != device && child.kind() != FileNode.Kind.LINK;
      return mounted && child.isOnKernelFileSystem() ? Optional.empty() : Optional.of(child);
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  List<String> names() throws IOException {
    try (PinnedFile folder = PinnedFile.at(path)) {
      String[] names = folder.path().toFile().list();
      if (names == null) {
        throw new ErrnoException(ErrnoException.EACCES);
      }
      return List.of(names);
    }
  }

  /** Checks the type first, because opening would block if the file had been replaced by a FIFO. */
  static FileChannel open(PinnedFile file, OpenOption option) throws IOException {
    if (!Files.isRegularFile(file.path())) {
      throw new IOException("it is no longer a regular file");
    }
    return FileChannel.open(file.path(), option);
  }

  FileChannel open() throws IOException {
    try (PinnedFile file = PinnedFile.at(path)) {
      return open(file, StandardOpenOption.READ);
    }
  }
}
