package aegis.mcp.users;

import aegis.api.Label;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.mcp.files.FileVersion;
import aegis.mcp.files.PrivateFiles;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A user's conversation, whose label is kept in the state folder. All gateways of that folder share
 * the file. Each method throws {@link ConfigException} if the file cannot be used.
 */
public final class StoredLabel {
  /** What comes before a user's name in the name of the conversation. */
  public static final String PREFIX = "user-";

  private static final int VERSION = 1;

  private final String user;
  private final Path file;
  private final Conversation conversation;
  private @Nullable FileVersion version;
  private Label stored = Label.empty();

  public StoredLabel(Aegis host, String user) {
    this.user = user;
    file =
        host.state()
            .resolve("labels")
            .resolve(UntrustedText.digest(user).substring(0, 32) + ".json");
    conversation = host.newConversation(PREFIX + user, user);
  }

  public String user() {
    return user;
  }

  public Conversation conversation() {
    return conversation;
  }

  /** Takes in the tags that have been stored, by an earlier gateway or by another. */
  public synchronized void load() {
    FileVersion now = FileVersion.of(file);
    if (!now.equals(version)) {
      stored = read();
      conversation.receive(stored);
      version = now;
    }
  }

  /** Stores the tags that the conversation has gained. Call it before the agent gets their data. */
  synchronized void save() {
    Label gained = without(conversation.label(), stored);
    if (!gained.equals(Label.empty())) {
      update(label -> label.join(gained));
    }
  }

  /** Drops tags from the conversation and from the file, if that can be audited. */
  public synchronized void declassify(Label tags) {
    load();
    update(
        label -> {
          conversation.declassify(tags);
          return without(label, tags);
        });
  }

  private static Label without(Label label, Label tags) {
    return Label.of(
        label.secrecy().stream().filter(tag -> !tags.secrecy().contains(tag)).toList(),
        label.taints().stream().filter(tag -> !tags.taints().contains(tag)).toList());
  }

  private void update(UnaryOperator<Label> change) {
    try {
      PrivateFiles.whileLocked(
          file.resolveSibling(file.getFileName() + ".lock"),
          () -> {
            Label next = change.apply(read());
            PrivateFiles.replace(
                file, Json.line(toJson(next).put("version", VERSION).put("user", user)));
            conversation.receive(next);
            stored = next;
            version = FileVersion.of(file);
          });
    } catch (IOException e) {
      throw new ConfigException(
          "the label of user \"%s\" cannot be stored in %s (%s). Check that disk"
              .formatted(user, file, e),
          e);
    }
  }

  public static ObjectNode toJson(Label label) {
    ObjectNode json = Json.object();
    label.secrecy().forEach(json.putArray("secrecy")::add);
    label.taints().forEach(json.putArray("taints")::add);
    return json;
  }

  private Label read() {
    try {
      JsonNode json = Json.parse(Files.readAllBytes(file));
      if (json.path("version").intValue() != VERSION) {
        throw new IOException("its version is not " + VERSION);
      }
      return Label.of(tags(json.path("secrecy")), tags(json.path("taints")));
    } catch (NoSuchFileException none) {
      return Label.empty();
    } catch (IOException e) {
      throw new ConfigException(
          "the label of user \"%s\" cannot be read from %s, so the user is refused. Restore that file, or remove it to clear the label"
              .formatted(user, file),
          e);
    }
  }

  private static List<String> tags(JsonNode list) throws IOException {
    if (!list.isArray()) {
      throw new IOException("a list of tags is missing");
    }
    return list.valueStream().map(JsonNode::asText).toList();
  }
}
