package aegis.vm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads a bzImage, by the x86 boot protocol (2.08 and later). */
final class BzImage {
  private static final int SETUP_SECTORS = 0x1F1;
  private static final int MAGIC = 0x202;
  private static final int PAYLOAD_OFFSET = 0x248;
  private static final int PAYLOAD_LENGTH = 0x24C;
  private static final int SECTOR = 512;

  private BzImage() {}

  /**
   * Returns the uncompressed ELF kernel from a bzImage. A kernel that is already an ELF is returned
   * unchanged.
   */
  static byte[] elf(byte[] kernel) throws IOException {
    byte[] elf = has(kernel, MAGIC, "HdrS") ? Compression.unpack(payload(kernel)) : kernel;
    if (!has(elf, 0, "\177ELF")) {
      throw new IOException("the kernel is not a bzImage packed with xz, zstd or gzip");
    }
    return elf;
  }

  private static boolean has(byte[] bytes, int offset, String magic) {
    return bytes.length >= offset + magic.length()
        && new String(bytes, offset, magic.length(), ISO_8859_1).equals(magic);
  }

  private static byte[] payload(byte[] kernel) throws IOException {
    if (kernel.length >= PAYLOAD_LENGTH + Integer.BYTES) {
      ByteBuffer header = ByteBuffer.wrap(kernel).order(ByteOrder.LITTLE_ENDIAN);
      long start =
          ((kernel[SETUP_SECTORS] & 0xFF) + 1L) * SECTOR
              + Integer.toUnsignedLong(header.getInt(PAYLOAD_OFFSET));
      long end = start + Integer.toUnsignedLong(header.getInt(PAYLOAD_LENGTH));
      if (start + Integer.BYTES < end && end <= kernel.length) {
        // The last four bytes are the uncompressed size. Only in gzip are they part of the stream.
        boolean gzip = kernel[(int) start] == 0x1F;
        return Arrays.copyOfRange(kernel, (int) start, (int) end - (gzip ? 0 : Integer.BYTES));
      }
    }
    throw new IOException("the kernel is cut off");
  }
}
