package aegis.vm;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;

/** Decompresses the formats that distributions use for kernels and modules: xz, zstd and gzip. */
final class Compression {
  private static final int MAX_BYTES = 512 << 20;

  private Compression() {}

  /** Returns the first stream's content, or the input itself if it is in none of these formats. */
  static byte[] unpack(byte[] packed) throws IOException {
    String magic = HexFormat.of().formatHex(packed, 0, Math.min(packed.length, 4));
    InputStream raw = new ByteArrayInputStream(packed);
    try (InputStream in =
        switch (magic) {
          case "fd377a58" -> new org.tukaani.xz.SingleXZInputStream(raw, MAX_BYTES >> 10);
          case "28b52ffd" -> new com.github.luben.zstd.ZstdInputStreamNoFinalizer(raw);
          default -> magic.startsWith("1f8b") ? new GZIPInputStream(raw) : raw;
        }) {
      return in.readNBytes(MAX_BYTES);
    } catch (LinkageError e) {
      throw new IOException(
          "zstd cannot be loaded, which needs a temporary folder that allows programs", e);
    }
  }
}
