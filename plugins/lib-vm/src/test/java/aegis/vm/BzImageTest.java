package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileSystemException;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

class BzImageTest {
  enum Packing {
    XZ,
    ZSTD,
    GZIP;

    byte[] pack(byte[] content) throws IOException {
      ByteArrayOutputStream packed = new ByteArrayOutputStream();
      try (OutputStream out =
          switch (this) {
            case XZ -> new XZOutputStream(packed, new LZMA2Options(0));
            case ZSTD -> new ZstdOutputStream(packed);
            case GZIP -> new GZIPOutputStream(packed);
          }) {
        out.write(content);
      }
      return packed.toByteArray();
    }
  }

  private static byte[] bzImage(Packing packing, int sectors, byte[] elf) throws IOException {
    byte[] packed = packing.pack(elf);
    int start = (sectors + 1) * 512 + 100;
    ByteBuffer image =
        ByteBuffer.allocate(start + packed.length + 50).order(ByteOrder.LITTLE_ENDIAN);
    image.put(0x1F1, (byte) sectors).put(0x202, "HdrS".getBytes(UTF_8)).putInt(0x248, 100);
    image.putInt(0x24C, packed.length + (packing == Packing.GZIP ? 0 : 4));
    return image.put(start, packed).array();
  }

  @Property(seed = "1", tries = 60)
  void theElfComesOutOfEachPacking(
      @ForAll Packing packing,
      @ForAll @IntRange(min = 1, max = 255) int sectors,
      @ForAll String body)
      throws IOException {
    byte[] elf = ("\177ELF" + body).getBytes(UTF_8);
    assertThat(BzImage.elf(bzImage(packing, sectors, elf))).isEqualTo(elf);
  }

  @Property(seed = "2")
  void aDamagedKernelGivesAnElfOrAnError(
      @ForAll Packing packing, @ForAll int field, @ForAll byte value, @ForAll int cut)
      throws IOException {
    byte[] image = bzImage(packing, 1, "\177ELF and more".getBytes(UTF_8));
    image[0x248 + (field & 7)] = value;
    try {
      assertThat(BzImage.elf(Arrays.copyOf(image, Math.floorMod(cut, 2 * image.length))))
          .startsWith("\177ELF".getBytes(UTF_8));
    } catch (IOException refused) {
      assertThat(refused).isNotInstanceOf(FileSystemException.class);
    }
  }
}
