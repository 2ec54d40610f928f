package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Writes an initramfs: a cpio archive in the newc format. The same entries give the same bytes. */
final class CpioWriter {
  private static final int FILE = 0100755;
  private static final int FOLDER = 0040755;

  private final ByteArrayOutputStream archive = new ByteArrayOutputStream();
  private int inode;

  CpioWriter file(String name, byte[] content) {
    return add(name, FILE, content);
  }

  CpioWriter folder(String name) {
    return add(name, FOLDER, new byte[0]);
  }

  byte[] finish() {
    return add("TRAILER!!!", 0, new byte[0]).archive.toByteArray();
  }

  private CpioWriter add(String name, int mode, byte[] content) {
    byte[] path = (name + "\0").getBytes(UTF_8);
    // Inode, mode, owner, group, links, time, size, two devices' numbers, name's size, checksum.
    int[] fields = {++inode, mode, 0, 0, 1, 0, content.length, 0, 0, 0, 0, path.length, 0};
    archive.writeBytes("070701".getBytes(UTF_8));
    for (int field : fields) {
      archive.writeBytes(HexFormat.of().toHexDigits(field).getBytes(UTF_8));
    }
    writePadded(path);
    writePadded(content);
    return this;
  }

  private void writePadded(byte[] bytes) {
    archive.writeBytes(bytes);
    archive.writeBytes(new byte[-archive.size() & 3]);
  }
}
