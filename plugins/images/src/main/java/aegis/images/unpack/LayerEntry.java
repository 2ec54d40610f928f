package aegis.images.unpack;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.images.format.ImageException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/**
 * One entry of a layer, as the layer's list of entries stores it.
 *
 * @param path relative to the root, with no empty name, {@code .} or {@code ..} in it
 * @param target of a link; for a file, the name of its content in the layer's folder
 * @param modified in milliseconds since the epoch
 */
record LayerEntry(Kind kind, String path, String target, int mode, long size, long modified) {
  enum Kind {
    FOLDER,
    FILE,
    SYMBOLIC_LINK,
    HARD_LINK,
    /** A device or a pipe. It replaces what was at its path, but is not made. */
    OMITTED,
    /** Removes the path from the lower layers. */
    WHITEOUT,
    /** Removes all that the lower layers have in this folder. */
    OPAQUE
  }

  interface Visitor {
    void visit(LayerEntry entry) throws IOException;
  }

  static final String LIST = "entries";

  private static final int MAX_PATH_BYTES = 3072;
  private static final int MAX_NAME_BYTES = 255;
  private static final String WHITEOUT = ".wh.";

  /** The permissions and the sticky bit, with neither set-uid nor set-gid. */
  private static final int KEPT_MODE = 01777;

  /** {@code content} is the name under which a file's content is to be stored. */
  static LayerEntry of(TarArchiveEntry tar, String content) throws ImageException {
    String path = cleanPath(tar.getName());
    int nameStart = path.lastIndexOf('/') + 1;
    String name = path.substring(nameStart);
    Kind kind = kindOf(tar);
    String target = "";
    if (name.equals(WHITEOUT + WHITEOUT + ".opq")) {
      kind = Kind.OPAQUE;
      path = cleanPath(path.substring(0, nameStart));
    } else if (name.startsWith(WHITEOUT)) {
      String removed = name.substring(WHITEOUT.length());
      if (List.of("", ".", "..").contains(removed)) {
        throw ImageException.refusing(
            "the whiteout " + ImageException.quote(path) + " names no file");
      }
      kind = Kind.WHITEOUT;
      path = path.substring(0, nameStart) + removed;
    } else if (path.isEmpty() && kind != Kind.FOLDER) {
      throw ImageException.refusing("a layer's root is not a folder");
    } else if (kind == Kind.HARD_LINK) {
      target = cleanPath(tar.getLinkName());
    } else if (kind == Kind.SYMBOLIC_LINK) {
      target = checkedText(tar.getLinkName());
      if (target.isEmpty()) {
        throw ImageException.refusing("the link " + ImageException.quote(path) + " has no target");
      }
    } else if (kind == Kind.FILE) {
      target = content;
    }
    long size = Math.max(tar.getSize(), tar.getRealSize());
    return new LayerEntry(
        kind, path, target, tar.getMode() & KEPT_MODE, size, tar.getLastModifiedTime().toMillis());
  }

  private static Kind kindOf(TarArchiveEntry tar) {
    if (tar.isSymbolicLink()) {
      return Kind.SYMBOLIC_LINK;
    }
    if (tar.isLink()) {
      return Kind.HARD_LINK;
    }
    if (tar.isCharacterDevice() || tar.isBlockDevice() || tar.isFIFO()) {
      return Kind.OMITTED;
    }
    return tar.isDirectory() ? Kind.FOLDER : Kind.FILE;
  }

  private static String cleanPath(String path) throws ImageException {
    StringJoiner clean = new StringJoiner("/");
    for (String name : checkedText(path).split("/", -1)) {
      if (name.equals("..")) {
        throw ImageException.refusing("the path " + ImageException.quote(path) + " has .. in it");
      }
      if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
        throw ImageException.refusing(
            "the name " + ImageException.quote(name) + " is longer than 255 bytes");
      }
      if (!name.isEmpty() && !name.equals(".")) {
        clean.add(name);
      }
    }
    return clean.toString();
  }

  static String checkedText(String path) throws ImageException {
    if (path.getBytes(UTF_8).length > MAX_PATH_BYTES || path.contains("\0")) {
      throw ImageException.refusing(
          "the path %s has a NUL, or is longer than %d bytes"
              .formatted(ImageException.quote(path), MAX_PATH_BYTES));
    }
    return path;
  }

  void write(DataOutputStream out) throws IOException {
    out.writeByte(kind.name().length());
    out.writeBytes(kind.name());
    out.writeUTF(path);
    out.writeUTF(target);
    out.writeInt(mode);
    out.writeLong(size);
    out.writeLong(modified);
  }

  /** Visits the entries of an unpacked layer, in their order. */
  static void forEach(Path layer, Visitor visitor) throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(layer.resolve(LIST))))) {
      for (int length = in.read(); length >= 0; length = in.read()) {
        Kind kind = Kind.valueOf(new String(in.readNBytes(length), UTF_8));
        visitor.visit(
            new LayerEntry(
                kind, in.readUTF(), in.readUTF(), in.readInt(), in.readLong(), in.readLong()));
      }
    }
  }
}
