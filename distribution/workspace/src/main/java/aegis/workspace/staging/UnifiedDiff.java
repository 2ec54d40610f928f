package aegis.workspace.staging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.FileHelperException;
import aegis.workspace.files.RawPath;
import com.github.difflib.DiffUtils;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.github.difflib.patch.AbstractDelta;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes changes in git's format. It works on bytes, so any encoding and line end is kept. */
public final class UnifiedDiff {
  /** A larger file is only said to differ. */
  private static final int MAX_TEXT_BYTES = 4 << 20;

  /** Past so many differing lines, all are shown as replaced, since comparing is quadratic. */
  private static final int MAX_COMPARED_LINES = 10_000;

  private static final int CONTEXT = 3;

  /**
   * Lines {@code from} up to {@code to} of the old file become the new one's, from {@code at} on.
   */
  private record Edit(int from, int to, int at, int count) {}

  private final FileHelper files;
  private final OutputStream out;

  public UnifiedDiff(FileHelper files, OutputStream out) {
    this.files = files;
    this.out = out;
  }

  /** Writes a remark about a file, on a line that patch programs pass over. */
  public void remark(RawPath name, String text) throws IOException {
    print("# " + quoted(name.bytes()) + ": " + text + "\n");
  }

  /** Writes one change, under this name. */
  public void write(StagedChange change, RawPath name) throws IOException {
    FileEntry before = change.before();
    FileEntry after = change.after();
    if (before != null && after != null && before.isFolder() && after.isFolder()) {
      remark(
          name,
          "the folder's mode changes from %o to %o"
              .formatted(before.permissions(), after.permissions()));
    } else if (before != null
        && after != null
        && (before.mode() & FileEntry.TYPE) == (after.mode() & FileEntry.TYPE)) {
      writeFile(change, name, before, after);
    } else {
      if (before != null) {
        writeFile(change, name, before, null);
      }
      if (after != null) {
        writeFile(change, name, null, after);
      }
    }
  }

  private void writeFile(
      StagedChange change, RawPath name, @Nullable FileEntry before, @Nullable FileEntry after)
      throws IOException {
    FileEntry either = requireNonNull(after == null ? before : after);
    if (either.isFolder() || either.isSpecial()) {
      remark(
          name,
          (either.isFolder() ? "the folder is " : "the pipe, socket or device is ")
              + (after == null ? "deleted" : "added"));
      return;
    }
    String slash = name.bytes().startsWith("/") ? "" : "/";
    String a = quoted("a" + slash + name.bytes());
    String b = quoted("b" + slash + name.bytes());
    print("diff --git " + a + " " + b + "\n");
    if (before == null || after == null) {
      print((after == null ? "deleted" : "new") + " file mode " + mode(either) + "\n");
    } else if (before.permissions() != after.permissions()) {
      print("old mode " + mode(before) + "\nnew mode " + mode(after) + "\n");
    }
    String old = content(before, change.real());
    String fresh = content(after, change.staged());
    boolean isLarge = Math.max(old.length(), fresh.length()) > MAX_TEXT_BYTES;
    if (old.equals(fresh) && !isLarge) {
      return;
    }
    String from = before == null ? "/dev/null" : a;
    String to = after == null ? "/dev/null" : b;
    if (isLarge || old.indexOf(0) >= 0 || fresh.indexOf(0) >= 0) {
      print("Binary files " + from + " and " + to + " differ\n");
      remark(
          name,
          "%d bytes before, %d after"
              .formatted(before == null ? 0 : before.size(), after == null ? 0 : after.size()));
    } else {
      String end = name.bytes().contains(" ") ? "\t\n" : "\n";
      print("--- " + from + end + "+++ " + to + end + hunks(old, fresh));
    }
  }

  private static String mode(FileEntry entry) {
    return Integer.toOctalString(
        entry.isLink() ? FileEntry.LINK : FileEntry.FILE | entry.permissions());
  }

  private String content(@Nullable FileEntry entry, RawPath path) throws IOException {
    if (entry == null || entry.isLink()) {
      return entry == null ? "" : entry.target();
    }
    try {
      return new String(files.read(path, MAX_TEXT_BYTES + 1), ISO_8859_1);
    } catch (FileHelperException e) {
      if (e.isMissing()) {
        return "";
      }
      throw e;
    }
  }

  static String hunks(String before, String after) {
    List<String> old = lines(before);
    List<String> fresh = lines(after);
    List<Edit> edits = edits(old, fresh);
    StringBuilder text = new StringBuilder();
    for (int first = 0, last; first < edits.size(); first = last + 1) {
      last = first;
      while (last + 1 < edits.size()
          && edits.get(last + 1).from() - edits.get(last).to() <= 2 * CONTEXT) {
        last++;
      }
      appendHunk(text, old, fresh, edits.subList(first, last + 1));
    }
    return text.toString();
  }

  private static List<Edit> edits(List<String> old, List<String> fresh) {
    int shorter = Math.min(old.size(), fresh.size());
    int head = 0;
    while (head < shorter && old.get(head).equals(fresh.get(head))) {
      head++;
    }
    int tail = 0;
    while (head + tail < shorter
        && old.get(old.size() - 1 - tail).equals(fresh.get(fresh.size() - 1 - tail))) {
      tail++;
    }
    List<String> removed = old.subList(head, old.size() - tail);
    List<String> added = fresh.subList(head, fresh.size() - tail);
    if (removed.isEmpty() != added.isEmpty()
        || removed.size() + added.size() > MAX_COMPARED_LINES) {
      return List.of(new Edit(head, head + removed.size(), head, added.size()));
    }
    List<Edit> edits = new ArrayList<>();
    for (AbstractDelta<String> delta :
        DiffUtils.diff(removed, added, new MyersDiffWithLinearSpace<String>()).getDeltas()) {
      int from = head + delta.getSource().getPosition();
      int to = from + delta.getSource().size();
      int count = delta.getTarget().size();
      if (!edits.isEmpty() && edits.get(edits.size() - 1).to() == from) {
        // Edits that touch become one, so that its removed lines stand before its added ones.
        Edit last = edits.remove(edits.size() - 1);
        edits.add(new Edit(last.from(), to, last.at(), last.count() + count));
      } else {
        edits.add(new Edit(from, to, head + delta.getTarget().getPosition(), count));
      }
    }
    return edits;
  }

  private static void appendHunk(
      StringBuilder text, List<String> old, List<String> fresh, List<Edit> edits) {
    int start = Math.max(0, edits.get(0).from() - CONTEXT);
    int end = Math.min(old.size(), edits.get(edits.size() - 1).to() + CONTEXT);
    int growth = edits.stream().mapToInt(edit -> edit.count() - (edit.to() - edit.from())).sum();
    int freshStart = edits.get(0).at() - (edits.get(0).from() - start);
    text.append(
        "@@ -"
            + range(start, end - start)
            + " +"
            + range(freshStart, end - start + growth)
            + " @@\n");
    int next = start;
    for (Edit edit : edits) {
      append(text, ' ', old.subList(next, edit.from()));
      append(text, '-', old.subList(edit.from(), edit.to()));
      append(text, '+', fresh.subList(edit.at(), edit.at() + edit.count()));
      next = edit.to();
    }
    append(text, ' ', old.subList(next, end));
  }

  private static String range(int start, int count) {
    return count == 1
        ? Integer.toString(start + 1)
        : (count == 0 ? start : start + 1) + "," + count;
  }

  private static void append(StringBuilder text, char sign, List<String> lines) {
    for (String line : lines) {
      text.append(sign)
          .append(line)
          .append(line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
    }
  }

  private static List<String> lines(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split("(?<=\n)(?!\\z)", -1));
  }

  /** Quotes a name as git does, so that it cannot pass for another line or file. */
  private static String quoted(String name) {
    if (name.matches("[ !#-\\[\\]-~]*")) {
      return name;
    }
    StringBuilder text = new StringBuilder("\"");
    for (int index = 0; index < name.length(); index++) {
      char each = name.charAt(index);
      boolean isPlain = each >= ' ' && each <= '~' && each != '"' && each != '\\';
      text.append(isPlain ? String.valueOf(each) : "\\%03o".formatted((int) each));
    }
    return text.append('"').toString();
  }

  private void print(String text) throws IOException {
    out.write(text.getBytes(ISO_8859_1));
  }
}
