package aegis.images.unpack;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;

/** Recognizes a compressed stream by its first bytes, since media types are often wrong. */
public enum Compression {
  NONE,
  GZIP,
  ZSTD;

  static final int BUFFER_BYTES = 128 << 10;

  /** Examines the start of a stream, and leaves that to be read. */
  public static Compression of(BufferedInputStream in) throws IOException {
    in.mark(4);
    String magic = HexFormat.of().formatHex(in.readNBytes(4));
    in.reset();
    if (magic.startsWith("1f8b")) {
      return GZIP;
    }
    // The second is a frame that decoders skip.
    return magic.matches("28b52ffd|5.2a4d18") ? ZSTD : NONE;
  }

  /** Returns the content of a stream, compressed or not. */
  public static InputStream decode(InputStream stream) throws IOException {
    BufferedInputStream in = new BufferedInputStream(stream, BUFFER_BYTES);
    return switch (of(in)) {
      case NONE -> in;
      case GZIP ->
          GzipCompressorInputStream.builder()
              .setInputStream(in)
              .setDecompressConcatenated(true)
              .get();
      case ZSTD -> new ZstdInputStreamNoFinalizer(in);
    };
  }
}
