package aegis.host.audit;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Files of records that a host could not append before it closed. The next host to open the log
 * appends them. A file holds the line {@code v1}, and then {@code MILLIS HOST FIELDS} for each.
 */
final class PendingFiles {
  private static final String VERSION = "v1";
  private static final String SUFFIX = ".pending";

  private PendingFiles() {}

  /** Saves the records in a file of their own, which needs no lock, and returns it. */
  static Path save(Path folder, List<PendingRecord> records) throws IOException {
    StringBuilder text = new StringBuilder(VERSION).append('\n');
    for (PendingRecord record : records) {
      text.append(record.millis()).append(' ').append(record.host()).append(' ');
      text.append(record.fields()).append('\n');
    }
    Path partial = Files.createTempFile(folder, records.get(0).millis() + "-", "");
    try {
      Files.write(partial, text.toString().getBytes(StandardCharsets.UTF_8));
      return Files.move(partial, Path.of(partial + SUFFIX), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Returns the files, oldest first. */
  static List<Path> list(Path folder) throws IOException {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(folder, file -> file.toString().endsWith(SUFFIX))) {
      files.forEach(found::add);
    }
    found.sort(null);
    return found;
  }

  /** Returns a file's records, or nothing if it is damaged or of a later version. */
  static Optional<List<PendingRecord>> read(Path file) throws IOException {
    String[] lines = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).split("\n", 0);
    if (lines.length == 0 || !lines[0].equals(VERSION)) {
      return Optional.empty();
    }
    List<PendingRecord> records = new ArrayList<>();
    for (int i = 1; i < lines.length; i++) {
      if (!lines[i].matches("(?s)\\d{1,15} [0-9a-f]+ \"event\":.*")) {
        return Optional.empty();
      }
      String[] parts = lines[i].split(" ", 3);
      records.add(new PendingRecord(Long.parseLong(parts[0]), parts[1], parts[2]));
    }
    return Optional.of(records);
  }
}
