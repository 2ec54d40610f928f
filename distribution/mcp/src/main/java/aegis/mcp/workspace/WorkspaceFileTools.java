package aegis.mcp.workspace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.command.ToolResult;
import aegis.workspace.WorkspaceAccess;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads and edits a workspace's files for a model. All access is made inside the sandbox. */
final class WorkspaceFileTools {
  /** The most that a picture, or a file to edit, may have. */
  static final int MAX_FILE_BYTES = 3 << 20;

  private static final int MAX_TEXT_BYTES = 32 << 10;
  private static final int SAMPLE_BYTES = 4096;

  private static final Map<String, String> PICTURES =
      Map.of(
          "\\x89PNG\r\n.*",
          "image/png",
          "\\xff\\xd8\\xff.*",
          "image/jpeg",
          "GIF8[79]a.*",
          "image/gif",
          "RIFF....WEBP.*",
          "image/webp");

  private WorkspaceFileTools() {}

  static ObjectNode read(WorkspaceAccess workspace, String path, int firstLine, int maxLines)
      throws IOException {
    try (InputStream in = new BufferedInputStream(workspace.openFile(path))) {
      in.mark(SAMPLE_BYTES);
      String sample = new String(in.readNBytes(SAMPLE_BYTES), ISO_8859_1);
      in.reset();
      for (Map.Entry<String, String> picture : PICTURES.entrySet()) {
        if (sample.matches("(?s)" + picture.getKey())) {
          return ToolResult.image(whole(in, path, "Scale it down"), picture.getValue());
        }
      }
      if (sample.indexOf(0) >= 0) {
        return ToolResult.error(
            path + " is binary, or text in UTF-16. Use the shell to convert or examine it");
      }
      return lines(in, firstLine, maxLines);
    }
  }

  static ObjectNode lines(InputStream in, int firstLine, int maxLines) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    long line = 1;
    int wholeLines = 0;
    int next;
    while ((next = in.read()) >= 0 && line - firstLine < maxLines && text.size() < MAX_TEXT_BYTES) {
      if (line >= firstLine) {
        text.write(next);
      }
      if (next == '\n') {
        line++;
        wholeLines = text.size();
      }
    }
    if (next < 0) {
      return text.size() == 0 && firstLine > 1
          ? ToolResult.error("the file ends before line " + firstLine)
          : ToolResult.text(text.toString(UTF_8), List.of());
    }
    return wholeLines == 0
        ? ToolResult.text(
            text.toString(UTF_8),
            List.of(
                "line %d is cut at 32 KiB. Use the shell for its rest, and offset %d for the next"
                    .formatted(line, line + 1)))
        : ToolResult.text(
            new String(text.toByteArray(), 0, wholeLines, UTF_8),
            List.of("the file goes on. To read more, give offset " + line));
  }

  static ObjectNode edit(
      WorkspaceAccess workspace, String path, String oldText, String newText, boolean replacesAll)
      throws IOException {
    String content;
    try (InputStream in = workspace.openFile(path)) {
      content = new String(whole(in, path, "Edit it with the shell"), ISO_8859_1);
    }
    workspace.writeFile(
        path,
        replaced(content, asBytes(oldText), asBytes(newText), replacesAll).getBytes(ISO_8859_1));
    return ToolResult.text("edited " + path, List.of());
  }

  /** Works on bytes, so that the rest of a file in any encoding stays as it is. */
  static String replaced(String content, String oldText, String newText, boolean replacesAll) {
    if (oldText.isEmpty()) {
      throw new IllegalArgumentException("old_text is empty. To make a file, use write_file");
    }
    // Models write \n whatever line ends a file has.
    boolean isWindows =
        content.contains("\r\n") && !Pattern.compile("(?<!\r)\n").matcher(content).find();
    String from = isWindows ? oldText.replaceAll("\r?\n", "\r\n") : oldText;
    String to = isWindows ? newText.replaceAll("\r?\n", "\r\n") : newText;
    int first = content.indexOf(from);
    if (first < 0) {
      throw new IllegalArgumentException(
          "old_text is not in the file, so nothing was changed. Read the file, and copy the text"
              + " exactly");
    }
    if (!replacesAll && content.indexOf(from, first + 1) >= 0) {
      throw new IllegalArgumentException(
          "old_text occurs more than once, so nothing was changed. Include more lines, or set"
              + " replace_all");
    }
    long count = 0;
    for (int at = first; at >= 0; at = content.indexOf(from, at + from.length())) {
      count++;
    }
    if (content.length() + count * (to.length() - from.length()) > MAX_FILE_BYTES) {
      throw new IllegalArgumentException(
          "the file would be larger than 3 MiB, so nothing was changed. Edit it with the shell");
    }
    return content.replace(from, to);
  }

  private static String asBytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private static byte[] whole(InputStream in, String path, String fix) throws IOException {
    byte[] content = in.readNBytes(MAX_FILE_BYTES + 1);
    if (content.length > MAX_FILE_BYTES) {
      throw new IOException(path + " is larger than 3 MiB. " + fix);
    }
    return content;
  }
}
