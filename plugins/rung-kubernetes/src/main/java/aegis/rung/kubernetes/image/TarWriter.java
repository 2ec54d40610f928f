package aegis.rung.kubernetes.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** Writes a ustar archive of root's files, with short names and the mode 0555. */
final class TarWriter {
  private static final int BLOCK = 512;
  private static final int MODE_OFFSET = 100;
  private static final int CHECKSUM_OFFSET = 148;
  private static final int MAGIC_OFFSET = 257;

  private final ByteArrayOutputStream archive = new ByteArrayOutputStream();

  TarWriter add(String name, byte[] content) {
    ByteBuffer header = ByteBuffer.allocate(BLOCK).put(name.getBytes(UTF_8));
    // The mode, owner, group, size and time, then a blank checksum and the type of a plain file.
    String fields =
        "%07o\0%07o\0%07o\0%011o\0%011o\0        0".formatted(0555, 0, 0, content.length, 0);
    header.put(MODE_OFFSET, fields.getBytes(UTF_8));
    header.put(MAGIC_OFFSET, ("ustar\0" + "00").getBytes(UTF_8));
    int sum = IntStream.range(0, BLOCK).map(index -> header.get(index) & 0xFF).sum();
    header.put(CHECKSUM_OFFSET, "%06o\0".formatted(sum).getBytes(UTF_8));
    archive.writeBytes(header.array());
    archive.writeBytes(content);
    archive.writeBytes(new byte[Math.floorMod(-content.length, BLOCK)]);
    return this;
  }

  byte[] finish() {
    archive.writeBytes(new byte[2 * BLOCK]);
    return archive.toByteArray();
  }
}
