package aegis.linux;

import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * Computes names for cache entries from their content. Only this user can write to the cache, so a
 * name must tell contents apart but need not resist forgery. A cryptographic hash would slow each
 * start.
 */
public final class ContentDigest {
  private ContentDigest() {}

  public static String of(byte[]... parts) {
    StringBuilder text = new StringBuilder();
    for (Checksum sum : List.of(new CRC32(), new CRC32C())) {
      for (byte[] part : parts) {
        sum.update(part);
      }
      text.append(HexFormat.of().toHexDigits((int) sum.getValue()));
    }
    return text.toString();
  }
}
