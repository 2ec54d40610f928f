package aegis.host.audit;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The numbered files of a log. They are never renamed, so no host's open file changes its name. */
record LogFiles(Path folder) {
  private static final String SUFFIX = ".jsonl";
  private static final int DIGITS = 8;

  Path file(long number) {
    String digits = Long.toString(number);
    return folder.resolve("0".repeat(DIGITS - digits.length()).concat(digits).concat(SUFFIX));
  }

  /** The file that is locked for each write, and that names the last record. */
  Path head() {
    return folder.resolve("head");
  }

  /** Returns the numbers, oldest first. */
  NavigableSet<Long> numbers() throws IOException {
    NavigableSet<Long> numbers = new TreeSet<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        String name = String.valueOf(file.getFileName());
        if (name.matches("\\d{8}\\.jsonl")) {
          numbers.add(Long.parseLong(name.substring(0, DIGITS)));
        }
      }
    }
    return numbers;
  }
}
