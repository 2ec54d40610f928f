package aegis.rung.kubernetes.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Instant;

/**
 * A file, a folder or a link. On the wire it is the time in seconds and nanoseconds, the mode, the
 * path, a NUL, and the target.
 *
 * @param mode the permission bits, with no set-uid, set-gid or sticky bit
 * @param target a link's target, and otherwise empty
 */
record FileEntry(Message.Kind kind, Path path, int mode, Instant modified, String target) {
  static final int PERMISSIONS = 0777;
  private static final int FIXED_SIZE = 16;
  private static final int MAX_PATH = 4095;

  /** The year 2262, beyond which Java cannot set a file's time. */
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000_000 - 1;

  boolean isFolder() {
    return kind == Message.Kind.FOLDER;
  }

  /** Encodes the entry, with the prefix that its tree has in the pod. */
  Message as(Message.Kind messageKind, String prefix) {
    byte[] names = (prefix + path + "\0" + target).getBytes(UTF_8);
    ByteBuffer payload =
        ByteBuffer.allocate(FIXED_SIZE + names.length).order(ByteOrder.LITTLE_ENDIAN);
    payload.putLong(modified.getEpochSecond()).putInt(modified.getNano()).putInt(mode).put(names);
    return new Message(messageKind, payload.array());
  }

  /** Decodes what a pod sent. The path is absolute, and has no "." or ".." in it. */
  static FileEntry of(Message message, String prefix) throws ProtocolException {
    ByteBuffer payload = ByteBuffer.wrap(message.payload()).order(ByteOrder.LITTLE_ENDIAN);
    require(payload.remaining() > FIXED_SIZE);
    long seconds = Math.max(0, Math.min(payload.getLong(), MAX_SECONDS));
    Instant modified =
        Instant.ofEpochSecond(seconds, Math.floorMod(payload.getInt(), 1_000_000_000));
    int mode = payload.getInt() & PERMISSIONS;
    try {
      String[] names = UTF_8.newDecoder().decode(payload).toString().split("\0", -1);
      require(names.length == 2 && names[0].length() <= MAX_PATH && names[1].length() <= MAX_PATH);
      require(names[1].isEmpty() != (message.kind() == Message.Kind.LINK));
      require(names[0].startsWith(prefix));
      Path path = Path.of(names[0].substring(prefix.length()));
      require(path.isAbsolute() && (prefix + path.normalize()).equals(names[0]));
      // Java drops a target's repeated and final slashes, here as when it makes the link.
      return new FileEntry(message.kind(), path, mode, modified, Path.of(names[1]).toString());
    } catch (CharacterCodingException | InvalidPathException e) {
      throw new ProtocolException(
          "the tool made a file whose name is not UTF-8, or that this JVM's locale cannot spell");
    }
  }

  private static void require(boolean isWellFormed) throws ProtocolException {
    if (!isWellFormed) {
      throw new ProtocolException("the pod sent a malformed file entry");
    }
  }
}
