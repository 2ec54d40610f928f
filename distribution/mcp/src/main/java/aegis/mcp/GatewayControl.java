package aegis.mcp;

import aegis.api.Label;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import aegis.mcp.users.StoredLabel;
import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What the operator can ask of a running gateway. Each method may throw {@link ConfigException}.
 */
public final class GatewayControl {
  private static final Duration MAX_WAIT_FOR_RESTORE = Duration.ofSeconds(3);

  private final McpSessions sessions;
  private final Catalog catalog;
  private final Supplier<Collection<StoredLabel>> labels;

  GatewayControl(McpSessions sessions, Catalog catalog, Supplier<Collection<StoredLabel>> labels) {
    this.sessions = sessions;
    this.catalog = catalog;
    this.labels = labels;
  }

  /** Returns the conversations, the calls, the approvals, and the names of the config's tools. */
  public ObjectNode status() {
    // A tool that has just been revoked is then no longer listed.
    catalog.refreshConfig();
    Map<String, ObjectNode> conversations = new TreeMap<>();
    for (StoredLabel label : labels.get()) {
      try {
        label.load();
        conversations.put(
            label.conversation().name(),
            describe(label.conversation(), label.user()).put("lasting", true));
      } catch (ConfigException e) {
        sessions.context().notices().report(String.valueOf(e.getMessage()));
      }
    }
    ObjectNode status = Json.object();
    ArrayNode calls = status.putArray("calls");
    for (McpSession session : sessions.all()) {
      Conversation conversation = session.conversation();
      String user = session.caller().user();
      ObjectNode described =
          conversations.computeIfAbsent(conversation.name(), any -> describe(conversation, user));
      described.put("sessions", described.path("sessions").asInt() + 1);
      for (ClientRequest call : session.calls()) {
        calls
            .addObject()
            .put("conversation", conversation.name())
            .put("user", user)
            .put("tool", call.tool())
            .put("name", call.request().text("name"))
            .put("millis", call.elapsed().toMillis());
      }
    }
    // A user who is not connected and holds nothing has no conversation to speak of.
    conversations
        .values()
        .removeIf(
            each ->
                each.path("sessions").asInt() == 0
                    && each.path("label").valueStream().allMatch(JsonNode::isEmpty));
    status.putArray("conversations").addAll(conversations.values());
    status.putArray("approvals").addAll(sessions.approvals().list(false));
    catalog.configuredNames().forEach(status.putArray("tools")::add);
    return status;
  }

  private static ObjectNode describe(Conversation conversation, String user) {
    return Json.object()
        .put("name", conversation.name())
        .put("user", user)
        .put("sessions", 0)
        .put("lasting", false)
        .set("label", StoredLabel.toJson(conversation.label()));
  }

  /** Returns the calls that wait, with their arguments. */
  public List<ObjectNode> approvals() {
    return sessions.approvals().list(true);
  }

  /** Allows or denies a call, and tells whether one waited here under this id. */
  public boolean decide(String id, boolean allow) {
    return sessions.approvals().decide(id, allow);
  }

  /** Drops a secrecy tag or a taint from a conversation, and tells whether it held one. */
  public boolean declassify(String name, String tag) {
    for (StoredLabel label : labels.get()) {
      if (label.conversation().name().equals(name)) {
        label.load();
        return drop(label.conversation(), tag, label::declassify);
      }
    }
    return sessions.all().stream()
        .map(McpSession::conversation)
        .filter(conversation -> conversation.name().equals(name))
        .findFirst()
        .filter(conversation -> drop(conversation, tag, conversation::declassify))
        .isPresent();
  }

  /** As {@link #declassify}, for the stored label of a user whom no running gateway has. */
  public static boolean declassifyStored(Aegis host, String name, String tag) {
    if (!name.startsWith(StoredLabel.PREFIX)) {
      return false;
    }
    StoredLabel label = new StoredLabel(host, name.substring(StoredLabel.PREFIX.length()));
    label.load();
    return drop(label.conversation(), tag, label::declassify);
  }

  private static boolean drop(Conversation conversation, String tag, Consumer<Label> declassify) {
    Label held = conversation.label();
    Label tags =
        Label.of(
            held.secrecy().stream().filter(tag::equals).toList(),
            held.taints().stream().filter(tag::equals).toList());
    if (tags.equals(Label.empty())) {
      return false;
    }
    try {
      declassify.accept(tags);
      return true;
    } catch (UncheckedIOException e) {
      throw new ConfigException(
          "nothing was declassified, since that could not be audited: " + e.getMessage(), e);
    }
  }

  /** Waits a moment for a tool that has been restored to be offered again. */
  public void awaitOffered(String tool) throws InterruptedException {
    Instant end = Instant.now().plus(MAX_WAIT_FOR_RESTORE);
    while (catalog.configuredNames().contains(tool)
        && catalog.entries().stream().noneMatch(entry -> entry.name().equals(tool))
        && Instant.now().isBefore(end)) {
      Thread.sleep(20);
    }
  }
}
