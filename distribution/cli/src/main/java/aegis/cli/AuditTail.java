package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Reads the audit log's records as they are added, from one file to the next. */
final class AuditTail {
  private final Path folder;
  private String name = "";
  private long position;

  AuditTail(Path folder) {
    this.folder = folder;
  }

  /** Gives each whole record that has not been given yet. */
  void readNew(Consumer<String> reader) throws IOException {
    // The list comes first: a file that has a successor is complete.
    NavigableSet<String> names = new TreeSet<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[0-9]*.jsonl")) {
      files.forEach(file -> names.add(String.valueOf(file.getFileName())));
    } catch (NoSuchFileException nothingRecorded) {
      // The first record makes the folder.
    }
    if (names.ceiling(name) == null) {
      name = ""; // The log has been moved aside.
    }
    for (String next : names.tailSet(name, true)) {
      position = next.equals(name) ? position : 0;
      name = next;
      readRest(reader);
    }
  }

  private void readRest(Consumer<String> reader) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve(name))) {
      position = file.size() < position ? 0 : position;
      InputStream in = new BufferedInputStream(Channels.newInputStream(file.position(position)));
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      for (int next; (next = in.read()) >= 0; ) {
        if (next == '\n') {
          position += line.size() + 1;
          reader.accept(line.toString(UTF_8));
          line.reset();
        } else {
          line.write(next);
        }
      }
    } catch (NoSuchFileException rotatedAway) {
      // It was the oldest.
    }
  }
}
