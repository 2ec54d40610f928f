package aegis.workspace.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One running file helper, the C program that handles the trees that a tool has written. No
 * operation follows a link at any point of a path. It is not safe for concurrent use.
 */
public final class FileHelper implements AutoCloseable {
  private static final int MAX_PATH = 4095;
  private static final int ENAMETOOLONG = 36;

  private final Process process;
  private final DataInputStream answers;

  public FileHelper(Path program) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(program.toString());
    builder.environment().clear();
    process = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    answers = new DataInputStream(process.getInputStream());
  }

  public Optional<FileEntry> stat(RawPath path) throws IOException {
    try {
      return ask("stat", path).stream().findFirst().map(FileEntry::parse);
    } catch (FileHelperException e) {
      if (e.isMissing()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Returns a folder's entries by name, or none if it has just been removed or replaced. */
  public SortedMap<String, FileEntry> list(RawPath folder) throws IOException {
    SortedMap<String, FileEntry> entries = new TreeMap<>();
    try {
      ask("list", folder).stream().map(FileEntry::parse).forEach(e -> entries.put(e.name(), e));
    } catch (FileHelperException e) {
      if (!e.isMissing()) {
        throw e;
      }
    }
    return entries;
  }

  /** Returns the start of an ordinary file. */
  public byte[] read(RawPath file, int maxBytes) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    ask("read", file, maxBytes).forEach(content::writeBytes);
    return content.toByteArray();
  }

  public boolean haveSameBytes(RawPath one, RawPath other) throws IOException {
    return number(ask("compare", one, other)) != 0;
  }

  /** Renames a file, and replaces none. */
  public void move(RawPath from, RawPath to) throws IOException {
    ask("move", from, to);
  }

  /** Removes a tree, if it exists. */
  public void remove(RawPath path) throws IOException {
    ask("remove", path);
  }

  public void makeFolder(RawPath path, int permissions) throws IOException {
    ask("mkdir", path);
    setPermissions(path, permissions);
  }

  public void setPermissions(RawPath folder, int permissions) throws IOException {
    ask("chmod", folder, permissions);
  }

  /** Gives a folder the owner of another file, if this user may. */
  public void setOwner(RawPath folder, FileEntry model) throws IOException {
    ask("chown", folder, model.uid(), model.gid());
  }

  public void makeWhiteout(RawPath path) throws IOException {
    ask("whiteout", path);
  }

  public void makeOpaque(RawPath folder) throws IOException {
    ask("opaque", folder);
  }

  /** Returns the bytes that a tree takes on disk, with at least 4 KiB for each file. */
  public long usage(RawPath path) throws IOException {
    return number(ask("usage", path));
  }

  /**
   * Copies a tree, with its times and an overlay's marks.
   *
   * @param earlier a copy that will never change, with which the new one may share files
   */
  public void copy(RawPath from, RawPath to, Optional<RawPath> earlier, long budget)
      throws IOException {
    ask("copy", from, to, earlier.orElse(new RawPath("")), budget);
  }

  /** Copies a file or a link as a new one, with the owner of another file if this user may. */
  public void install(RawPath from, RawPath to, FileEntry model) throws IOException {
    ask("install", from, to, model.uid(), model.gid());
  }

  /** Waits until all that was written to a folder's file system is on its disk. */
  public void sync(RawPath folder) throws IOException {
    ask("sync", folder);
  }

  /**
   * Tells whether a sandbox can mount an overlay on a folder, and change its files. An overlay in a
   * user namespace cannot change a file of another user or group, and the top folder is taken as a
   * sample.
   *
   * @param volume holds the empty folders {@code upper} and {@code work}
   */
  public boolean canOverlay(RawPath lower, RawPath volume) throws IOException {
    return number(ask("try-overlay", lower, volume)) != 0;
  }

  private static long number(List<byte[]> items) {
    return ByteBuffer.wrap(items.get(0)).order(ByteOrder.nativeOrder()).getLong();
  }

  private List<byte[]> ask(String operation, RawPath path, Object... arguments) throws IOException {
    StringBuilder words =
        new StringBuilder(operation).append('\0').append(path.bytes()).append('\0');
    for (Object argument : arguments) {
      words.append(argument instanceof RawPath raw ? raw.bytes() : argument).append('\0');
    }
    if (path.bytes().length() > MAX_PATH) {
      throw new FileHelperException(
          new RawPath(path.bytes().substring(0, 200) + "..."), ENAMETOOLONG);
    }
    ByteBuffer request = ByteBuffer.allocate(Integer.BYTES + words.length());
    request.order(ByteOrder.nativeOrder()).putInt(words.length());
    process.getOutputStream().write(request.put(words.toString().getBytes(ISO_8859_1)).array());
    process.getOutputStream().flush();
    List<byte[]> items = new ArrayList<>();
    int length;
    while ((length = readNumber()) >= 0) {
      byte[] item = new byte[length];
      answers.readFully(item);
      items.add(item);
    }
    if (length != -1) {
      throw new FileHelperException(path, -1 - length);
    }
    return items;
  }

  private int readNumber() throws IOException {
    byte[] bytes = answers.readNBytes(Integer.BYTES);
    if (bytes.length < Integer.BYTES) {
      throw new EOFException("Aegis's file helper was killed. Try again");
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getInt();
  }

  /** Any thread may call this, and so end the operation that is under way. */
  @Override
  public void close() {
    process.destroyForcibly();
  }
}
