package aegis.images.archive;

import aegis.images.format.ImageException;
import aegis.images.unpack.Compression;
import aegis.images.unpack.TarReader;
import aegis.images.unpack.UnpackBudget;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.io.input.BoundedInputStream;

/** The files in an image archive, by name. They are read in place, in any order. */
final class ArchiveFiles {
  private record Span(long offset, long length) {}

  private static final int MAX_ENTRIES = 20_000;
  private static final int MAX_NAME_LENGTH = 512;

  private final Path tar;
  private final String subject;
  private final Map<String, Span> files = new HashMap<>();
  private final Map<String, String> links = new HashMap<>();

  /** A pipe or a compressed archive is first written out to the scratch folder. */
  ArchiveFiles(Path archive, Path scratch) throws IOException {
    subject = archive.toString();
    if (Files.isDirectory(archive) || !Files.isReadable(archive)) {
      throw new ImageException(archive + " is not a file that this user can read. Check the path");
    }
    tar = isPlainFile(archive) ? archive : spool(archive, scratch.resolve("archive"));
    try (InputStream in = Files.newInputStream(tar)) {
      index(new TarReader(in, subject));
    }
  }

  private static boolean isPlainFile(Path archive) throws IOException {
    if (!Files.isRegularFile(archive)) {
      return false;
    }
    try (BufferedInputStream in = new BufferedInputStream(Files.newInputStream(archive))) {
      return Compression.of(in) == Compression.NONE;
    }
  }

  private Path spool(Path archive, Path copy) throws IOException {
    // Unlike a channel's stream, this one does not seek to learn what is available.
    try (InputStream raw = new FileInputStream(archive.toFile());
        InputStream in = Compression.decode(raw);
        OutputStream out = Files.newOutputStream(copy)) {
      byte[] buffer = new byte[1 << 16];
      long total = 0;
      for (int count = read(in, buffer); count >= 0; count = read(in, buffer)) {
        total += count;
        if (total > UnpackBudget.MAX_BYTES) {
          throw ImageException.refusing("its archive unpacks to more than 64GiB");
        }
        out.write(buffer, 0, count);
      }
    }
    return copy;
  }

  private int read(InputStream in, byte[] buffer) throws ImageException {
    try {
      return in.read(buffer);
    } catch (IOException e) {
      throw new ImageException(subject + " is cut off or damaged. Fetch or save it again", e);
    }
  }

  private void index(TarReader reader) throws IOException {
    int count = 0;
    for (TarArchiveEntry entry = reader.next(); entry != null; entry = reader.next()) {
      String name = entry.getName();
      if (++count > MAX_ENTRIES
          || entry.isSparse()
          || name.length() + entry.getLinkName().length() > MAX_NAME_LENGTH) {
        throw notAnImage();
      }
      if (entry.isSymbolicLink()) {
        String folder = name.substring(0, name.lastIndexOf('/') + 1);
        links.put(normalized(name), normalized(folder + entry.getLinkName()));
      } else if (entry.isLink()) {
        links.put(normalized(name), normalized(entry.getLinkName()));
      } else if (!entry.isDirectory()) {
        files.put(normalized(name), new Span(reader.position(), entry.getSize()));
      }
      reader.copyTo(OutputStream.nullOutputStream());
    }
  }

  private static String normalized(String name) {
    return Path.of("/", name.replace("\0", "")).normalize().toString();
  }

  ImageException notAnImage() {
    return new ImageException(
        subject
            + " is not an image archive. Give the output of docker save or podman save, or an OCI"
            + " archive");
  }

  boolean has(String name) {
    return files.containsKey(normalized(name));
  }

  InputStream open(String name) throws IOException {
    String path = normalized(name);
    Span span = files.get(links.getOrDefault(path, path));
    if (span == null) {
      throw new ImageException(
          "%s lacks the file %s. Save the image again, for this machine's platform"
              .formatted(subject, ImageException.quote(name)));
    }
    InputStream in = Files.newInputStream(tar);
    in.skipNBytes(span.offset());
    return BoundedInputStream.builder().setInputStream(in).setMaxCount(span.length()).get();
  }
}
