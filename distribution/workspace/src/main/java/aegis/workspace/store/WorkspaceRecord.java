package aegis.workspace.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.api.Label;
import aegis.host.Aegis;
import aegis.host.ToolReport;
import aegis.spi.StoredImage;
import aegis.workspace.files.StoredFiles;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code workspace.json} holds.
 *
 * @param tool the grants, as {@link StoredTool} writes them
 * @param staged the real paths of the staged folders
 * @param label the join of all that has been sent into the workspace, and of its tool's own label
 */
public record WorkspaceRecord(ObjectNode tool, List<Path> staged, int umask, Label label) {
  /** Describes a new workspace of this process's. */
  public static WorkspaceRecord of(ToolReport report) throws IOException {
    List<Path> staged = new ArrayList<>();
    for (Path folder : report.tool().workspace().staged()) {
      staged.add(folder.toRealPath());
    }
    return new WorkspaceRecord(
        StoredTool.write(report), staged, currentUmask(), report.tool().label());
  }

  public static int currentUmask() throws IOException {
    Matcher line =
        Pattern.compile("Umask:\\s*([0-7]+)")
            .matcher(Files.readString(Path.of("/proc/self/status"), ISO_8859_1));
    return line.find() ? Integer.parseInt(line.group(1), 8) : 022;
  }

  public static WorkspaceRecord read(WorkspaceFolder folder) throws IOException {
    Path file = folder.record();
    JsonNode stored =
        StoredFiles.read(file).orElseThrow(() -> new IOException(file + " is missing"));
    JsonNode label = stored.path("label");
    // A lost label must not pass for an empty one.
    if (!(stored.get("tool") instanceof ObjectNode tool)
        || !stored.path("staged").isArray()
        || !label.path("secrecy").isArray()
        || !label.path("taints").isArray()) {
      throw new IOException(file + " is damaged");
    }
    return new WorkspaceRecord(
        tool,
        StoredFiles.texts(stored.path("staged")).stream().map(Path::of).toList(),
        stored.path("umask").asInt(),
        Label.of(
            StoredFiles.texts(label.path("secrecy")), StoredFiles.texts(label.path("taints"))));
  }

  public void write(WorkspaceFolder folder) throws IOException {
    ObjectNode document = StoredFiles.newDocument().put("umask", umask);
    document.set("tool", tool);
    StoredFiles.putTexts(document, "staged", staged);
    ObjectNode tags = document.putObject("label");
    StoredFiles.putTexts(tags, "secrecy", label.secrecy());
    StoredFiles.putTexts(tags, "taints", label.taints());
    StoredFiles.write(folder.record(), document);
  }

  public WorkspaceRecord joining(Label more) {
    return new WorkspaceRecord(tool, staged, umask, label.join(more));
  }

  /** Returns the record of a fork, which takes free ports, since two cannot listen on one. */
  public WorkspaceRecord forked() {
    ObjectNode copy = tool.deepCopy();
    List<String> ports = StoredFiles.texts(tool.path("publish"));
    StoredFiles.putTexts(
        copy, "publish", ports.stream().map(port -> port.replaceFirst("\\d+:", "0:")).toList());
    return new WorkspaceRecord(copy, staged, umask, label);
  }

  /** Keeps the tool's image in the store, if it is from there, until the workspace is removed. */
  public void keepImage(WorkspaceFolder folder, Aegis host) throws IOException {
    String digest = tool.path("stored-image").asText();
    Optional<StoredImage> image = digest.isEmpty() ? Optional.empty() : host.images().find(digest);
    if (image.isPresent()) {
      // Not the workspace's own folder, which a later one of this name would bring back.
      Path mark = folder.path().resolve("image-" + image.get().digest().replace(':', '-'));
      image.get().keepFor(Files.createDirectories(mark));
    }
  }

  public Path cwd() {
    return Path.of(tool.path("cwd").asText());
  }

  public String toolName() {
    return tool.path("name").asText();
  }
}
