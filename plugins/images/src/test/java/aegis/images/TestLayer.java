package aegis.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Builds a tar archive, with whatever entries a test wants. */
final class TestLayer {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes, UTF_8.name());

  TestLayer() {
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
  }

  TestLayer add(byte type, String path, int mode, String target, byte[] content)
      throws IOException {
    TarArchiveEntry entry = new TarArchiveEntry(path, type, true);
    entry.setMode(mode);
    entry.setModTime(1_000_000_000_000L);
    entry.setLinkName(target);
    entry.setSize(content.length);
    tar.putArchiveEntry(entry);
    tar.write(content);
    tar.closeArchiveEntry();
    return this;
  }

  TestLayer file(String path, byte[] content) throws IOException {
    return add(TarConstants.LF_NORMAL, path, 0644, "", content);
  }

  TestLayer file(String path, String text) throws IOException {
    return file(path, text.getBytes(UTF_8));
  }

  TestLayer folder(String path, int mode) throws IOException {
    return add(TarConstants.LF_DIR, path + "/", mode, "", new byte[0]);
  }

  TestLayer link(String path, Object target) throws IOException {
    return add(TarConstants.LF_SYMLINK, path, 0777, target.toString(), new byte[0]);
  }

  TestLayer hardLink(String path, Object target) throws IOException {
    return add(TarConstants.LF_LINK, path, 0644, target.toString(), new byte[0]);
  }

  byte[] bytes() throws IOException {
    tar.close();
    return bytes.toByteArray();
  }
}
