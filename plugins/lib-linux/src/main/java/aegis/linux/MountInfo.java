package aegis.linux;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A line of {@code /proc/self/mountinfo}.
 *
 * @param root the folder of the file system that is mounted
 * @param options those of the file system, not of this mount
 */
public record MountInfo(String root, String point, String type, String options) {
  private static final Pattern LINE =
      Pattern.compile("\\S+ \\S+ \\S+ (\\S+) (\\S+) .*? - (\\S+) \\S* (\\S+)");

  public static List<MountInfo> all() {
    return parse(KernelFiles.readOrEmpty(Path.of("/proc/self/mountinfo")));
  }

  static List<MountInfo> parse(String table) {
    return Arrays.stream(table.split("\n", -1))
        .map(LINE::matcher)
        .filter(Matcher::matches)
        .map(
            m ->
                new MountInfo(unescaped(m.group(1)), unescaped(m.group(2)), m.group(3), m.group(4)))
        .toList();
  }

  private static String unescaped(String field) {
    return field
        .replace("\\040", " ")
        .replace("\\011", "\t")
        .replace("\\012", "\n")
        .replace("\\134", "\\");
  }
}
